import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** Tells confrun the label that Testcontainers gives to all that it starts. A JVM that is killed removes nothing. */
final class ConfrunContainers {
  private ConfrunContainers() {}

  /** Adds the session's id to the file, from a thread of its own, since this one is in the midst of loading a class. */
  static void noteSession(ClassLoader loader, String file) {
    new Thread(() -> {
      try (OutputStream sessions = new FileOutputStream(file, true)) {
        Object id = Class.forName("org.testcontainers.DockerClientFactory", true, loader).getField("SESSION_ID").get(null);
        sessions.write((id + "\n").getBytes(StandardCharsets.UTF_8));
      } catch (IOException | ReflectiveOperationException problem) {
        System.err.println("confrun will not be able to remove what Testcontainers starts: " + problem);
      }
    }, "confrun").start();
  }
}

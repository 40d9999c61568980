import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.UUID;

/**
 * Saves what JaCoCo's agent has measured as the test JVM ends. Asking the agent leaves all its settings to the project,
 * whose own file every unit would share.
 */
final class ConfrunCoverage extends Thread {
  private final File folder;

  private ConfrunCoverage(File folder) {
    this.folder = folder;
  }

  /** confrun makes the folder only for an attempt that measures coverage. */
  static void saveAtExit(File folder) {
    if (folder.isDirectory()) {
      Runtime.getRuntime().addShutdownHook(new ConfrunCoverage(folder));
    }
  }

  @Override
  public void run() {
    try {
      ClassLoader loader = ClassLoader.getSystemClassLoader();
      Object agent = loader.loadClass("org.jacoco.agent.rt.RT").getMethod("getAgent").invoke(null);
      Object data = loader.loadClass("org.jacoco.agent.rt.IAgent").getMethod("getExecutionData", boolean.class).invoke(agent, false);
      File draft = new File(folder, UUID.randomUUID().toString());
      Files.write(draft.toPath(), (byte[]) data);
      Files.move(draft.toPath(), new File(draft + ".exec").toPath());
    } catch (ClassNotFoundException withoutJacoco) {
      // Another module may have it. confrun says so if none has.
    } catch (ReflectiveOperationException | IOException problem) {
      System.err.println("confrun cannot save the coverage: " + problem);
    }
  }
}

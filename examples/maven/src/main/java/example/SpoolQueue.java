package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A queue in a folder, for one consumer. Each message is a file, named for the time when it is due. */
public final class SpoolQueue {
  /** A message that was received, and is held until it is acknowledged or handed back. */
  public record Delivery(String body, Path file) {}

  private final Path waiting;
  private final Path held;

  public SpoolQueue(Path folder) throws IOException {
    waiting = Files.createDirectories(folder.resolve("waiting"));
    held = Files.createDirectories(folder.resolve("held"));
  }

  public void send(String body) throws IOException {
    schedule(Files.writeString(Files.createTempFile(held, "new", null), body), Duration.ZERO);
  }

  /** Takes the first message that is due, without waiting for one. */
  public Optional<Delivery> poll() throws IOException {
    Path now = waiting.resolve(stamp(Duration.ZERO));
    try (Stream<Path> files = Files.list(waiting)) {
      Optional<Path> due = files.filter(file -> file.compareTo(now) < 0).min(Path::compareTo);
      if (due.isEmpty()) {
        return Optional.empty();
      }
      Path file = Files.move(due.get(), held.resolve(due.get().getFileName()), StandardCopyOption.ATOMIC_MOVE);
      return Optional.of(new Delivery(Files.readString(file), file));
    }
  }

  public void ack(Delivery delivery) throws IOException {
    Files.delete(delivery.file());
  }

  /** Hands a message back, to the place that it had. */
  public void nack(Delivery delivery) throws IOException {
    Files.move(delivery.file(), waiting.resolve(delivery.file().getFileName()), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Hands a message back, to the end of the queue, once the delay is over. */
  public void requeue(Delivery delivery, Duration delay) throws IOException {
    schedule(delivery.file(), delay);
  }

  private void schedule(Path file, Duration delay) throws IOException {
    Files.move(file, waiting.resolve(stamp(delay) + "-" + UUID.randomUUID()), StandardCopyOption.ATOMIC_MOVE);
  }

  private static String stamp(Duration fromNow) {
    return String.format("%019d", System.currentTimeMillis() + fromNow.toMillis());
  }
}

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The calls that {@link ConfrunAgent} redirects. Each does what the framework asked for, and notes a limit that
 * fired as one line: the methods that it stopped, innermost first, with tabs between them.
 */
public final class ConfrunLimits {
  static String file;

  private ConfrunLimits() {}

  /** JUnit 4, JUnit 5 and Spock interrupt a test that has passed its limit. */
  public static void interrupt(Thread test) {
    if (test != Thread.currentThread()) { // which would only be passing on an interrupt that it caught
      note(methods(test.getStackTrace()));
    }
    test.interrupt();
  }

  /** JUnit 5 gives its alarm the stack of a test that it ran in a separate thread. */
  public static Throwable initCause(Throwable alarm, Throwable stopped) {
    note(methods(stopped == null ? new StackTraceElement[0] : stopped.getStackTrace()));
    return alarm.initCause(stopped);
  }

  /** TestNG gives a method's result its alarm, and only afterwards compares that with what was expected. */
  public static void setThrowable(Object result, Throwable problem) throws ReflectiveOperationException {
    ClassLoader testNG = result.getClass().getClassLoader();
    Class<?> results = testNG.loadClass("org.testng.ITestResult");
    if (testNG.loadClass("org.testng.internal.thread.ThreadTimeoutException").isInstance(problem)) {
      Object method = results.getMethod("getMethod").invoke(result);
      Object name = testNG.loadClass("org.testng.ITestNGMethod").getMethod("getMethodName").invoke(method);
      Object owner = results.getMethod("getTestClass").invoke(result);
      note(testNG.loadClass("org.testng.IClass").getMethod("getName").invoke(owner) + "." + name);
    }
    results.getMethod("setThrowable", Throwable.class).invoke(result, problem);
  }

  /** TestNG waits so for parallel methods, and says nothing if the suite's limit ends the wait. */
  public static boolean awaitTermination(ExecutorService pool, long limit, TimeUnit unit) throws InterruptedException {
    boolean finished = pool.awaitTermination(limit, unit);
    if (!finished) {
      noteTestNGThreads();
    }
    return finished;
  }

  /** TestNG runs a threadPoolSize and parallel tests so. The real call would cancel them before they could be seen. */
  public static <T> List<Future<T>> invokeAll(
      ExecutorService pool, Collection<? extends Callable<T>> tasks, long limit, TimeUnit unit)
      throws InterruptedException {
    long began = System.nanoTime();
    List<Future<T>> futures = new ArrayList<>();
    try {
      tasks.forEach(task -> futures.add(pool.submit(task)));
      for (Future<T> future : futures) {
        try {
          future.get(unit.toNanos(limit) - (System.nanoTime() - began), TimeUnit.NANOSECONDS);
        } catch (CancellationException | ExecutionException ended) {
          // Its future tells the caller.
        }
      }
    } catch (TimeoutException late) {
      noteTestNGThreads();
    } finally {
      futures.forEach(future -> future.cancel(true));
    }
    return futures;
  }

  private static void noteTestNGThreads() {
    Set<String> stacks = new LinkedHashSet<>();
    Thread.getAllStackTraces().forEach((thread, stack) -> {
      if (thread.getName().startsWith("TestNG")) {
        stacks.add(methods(stack));
      }
    });
    note(String.join("\n", stacks));
  }

  private static String methods(StackTraceElement[] stack) {
    Set<String> methods = new LinkedHashSet<>();
    for (StackTraceElement frame : stack) {
      methods.add(frame.getClassName() + "." + frame.getMethodName());
    }
    return String.join("\t", methods);
  }

  private static void note(String lines) {
    // One write, so that forks do not mix their lines, and to a stream, since an interrupt would close a channel.
    try (OutputStream out = new FileOutputStream(file, true)) {
      out.write((lines + "\n").getBytes(StandardCharsets.UTF_8));
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
  }
}

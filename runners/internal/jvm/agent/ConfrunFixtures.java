import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * The calls by which {@link ConfrunAgent} learns that a result is not the test's own verdict. Each does what the
 * framework asked for. An error is judged by where it is caught, since its own trace may be that of another thread.
 * A note is a file: its kind, a tab and a name on the first line, and then the error's trace.
 */
public final class ConfrunFixtures {
  static File folder;

  private static final String PLATFORM = "org.junit.platform.engine.";
  private static final String JUPITER_TEST = "org.junit.jupiter.engine.descriptor.TestMethodTestDescriptor";
  private static final int TESTNG_FAILURE = 2;

  /** Whether each error came out of a clean-up, where it was first caught. */
  private static final Map<Throwable, Boolean> FROM_CLEAN_UP = Collections.synchronizedMap(new WeakHashMap<>());
  /** JUnit 4 reports a test's errors one after another. */
  private static final ThreadLocal<Object> LAST_FAILED = new ThreadLocal<>();

  private ConfrunFixtures() {}

  /** The JUnit Platform runs each step of a test so. */
  public static void execute(Object step) throws Throwable {
    try {
      call(step, PLATFORM + "support.hierarchical.ThrowableCollector$Executable", "execute");
    } catch (Throwable problem) {
      FROM_CLEAN_UP.putIfAbsent(problem, isJupiterCleaningUp());
      throw problem;
    }
  }

  /** An AfterTestExecutionCallback is left out: that is where soft assertions give the test's verdict. */
  private static boolean isJupiterCleaningUp() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (frame.getClassName().endsWith(".NodeTestTask")) {
        return false;
      }
      if (frame.getClassName().equals(JUPITER_TEST) && frame.getMethodName().matches("invokeAfterEach.*|cleanUp")) {
        return true;
      }
    }
    return false;
  }

  /** Spock's cleanup method. */
  public static void after(Object node, Object context) throws Throwable {
    cleanUp(node, PLATFORM + "support.hierarchical.Node", "after", context);
  }

  /** The end of a JUnit 4 rule. */
  public static void after(Object rule) throws Throwable {
    cleanUp(rule, "org.junit.rules.ExternalResource", "after");
  }

  /** JUnit 4's After. */
  public static Object invokeExplosively(Object method, Object test, Object[] arguments) throws Throwable {
    return cleanUp(method, "org.junit.runners.model.FrameworkMethod", "invokeExplosively", test, arguments);
  }

  /** JUnit 3's clean-up. */
  public static void tearDown(Object test) throws Throwable {
    cleanUp(test, "junit.framework.TestCase", "tearDown");
  }

  private static Object cleanUp(Object receiver, String type, String name, Object... arguments) throws Throwable {
    try {
      return call(receiver, type, name, arguments);
    } catch (Throwable problem) {
      FROM_CLEAN_UP.putIfAbsent(problem, true);
      throw problem;
    }
  }

  /** The JUnit Platform reports a test or a container, with its first error. */
  public static void executionFinished(Object listener, Object descriptor, Object result) throws Throwable {
    Throwable problem = (Throwable) ((Optional<?>) get(result, "getThrowable")).orElse(null);
    if (problem != null) {
      String type = PLATFORM + "TestDescriptor";
      Object source = ((Optional<?>) call(descriptor, type, "getSource")).orElse(null);
      String sourceKind = source == null ? "" : source.getClass().getSimpleName();
      boolean isTest = (Boolean) call(descriptor, type, "isTest");
      boolean gaveUp = get(result, "getStatus").toString().equals("ABORTED");
      if (sourceKind.equals("MethodSource")) {
        String owner = (String) get(source, "getClassName");
        String method = (String) get(source, "getMethodName");
        if (!gaveUp) {
          failed(owner, method, problem);
        } else if (!isTest) {
          note("skipped", owner + "." + method, problem);
        }
      } else if (sourceKind.equals("ClassSource") && !isTest) {
        note(gaveUp ? "skipped-class" : "class", (String) get(source, "getClassName"), problem);
      } else if (!gaveUp && (Boolean) call(descriptor, type, "isRoot")) {
        note("suite", "", problem);
      }
    }
    call(listener, PLATFORM + "EngineExecutionListener", "executionFinished", descriptor, result);
  }

  /** JUnit 4 reports one error of a test or a class. */
  public static void fireTestFailure(Object notifier, Object failure) throws Throwable {
    Object description = get(failure, "getDescription");
    Throwable problem = (Throwable) get(failure, "getException");
    if (description != LAST_FAILED.get() && !problem.getClass().getName().endsWith("AssumptionViolatedException")) {
      LAST_FAILED.set(description);
      String owner = (String) get(description, "getClassName");
      String method = (String) get(description, "getMethodName");
      if (method == null) {
        note("class", owner, problem);
      } else {
        failed(owner, method, problem);
      }
    }
    call(notifier, "org.junit.runner.notification.RunNotifier", "fireTestFailure", failure);
  }

  /** TestNG reports a failed fixture as a test of the class that declares it, however widely it is shared. */
  public static void setStatus(Object result, int status) throws Throwable {
    String type = "org.testng.ITestResult";
    call(result, type, "setStatus", status);
    Throwable problem = (Throwable) call(result, type, "getThrowable");
    if (status != TESTNG_FAILURE || problem == null) {
      return;
    }
    Object method = call(result, type, "getMethod");
    String owner = ((Class<?>) call(method, "org.testng.ITestNGMethod", "getRealClass")).getName();
    String name = owner + "." + call(method, "org.testng.ITestNGMethod", "getMethodName");
    if (isFixture(method, "AfterMethod")) {
      note("clean-up", name, problem);
    } else if (isFixture(method, "BeforeClass", "AfterClass")) {
      note("class", owner, problem);
    } else if (isFixture(method, "BeforeSuite", "AfterSuite", "BeforeTest", "AfterTest", "BeforeGroups", "AfterGroups")) {
      note("suite", name, problem);
    }
  }

  private static boolean isFixture(Object method, String... annotations) throws Throwable {
    for (String annotation : annotations) {
      if ((Boolean) call(method, "org.testng.ITestNGMethod", "is" + annotation + "Configuration")) {
        return true;
      }
    }
    return false;
  }

  private static void failed(String owner, String method, Throwable first) throws IOException {
    if (FROM_CLEAN_UP.getOrDefault(first, false)) {
      note("clean-up", owner + "." + method, first);
    } else if (isFromStaticSetUp(owner, first)) {
      note("class", owner, first);
    }
  }

  /** A class's static fields are a fixture of all its tests, though their failure is put on each. */
  private static boolean isFromStaticSetUp(String owner, Throwable problem) {
    Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Throwable cause = problem; cause != null && seen.add(cause); cause = cause.getCause()) {
      for (StackTraceElement frame : cause.getStackTrace()) {
        if (frame.getMethodName().equals("<clinit>") && inherits(owner, frame.getClassName())) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean inherits(String owner, String base) {
    try {
      ClassLoader tests = Thread.currentThread().getContextClassLoader();
      return Class.forName(base, false, tests).isAssignableFrom(Class.forName(owner, false, tests));
    } catch (ClassNotFoundException | LinkageError elsewhere) {
      return owner.equals(base);
    }
  }

  private static void note(String kind, String name, Throwable problem) throws IOException {
    folder.mkdirs();
    try (PrintWriter out = new PrintWriter(File.createTempFile("note", "", folder), "UTF-8")) {
      out.print(kind + "\t" + name.replace('\n', ' ') + "\n");
      problem.printStackTrace(out);
      out.print("\tand in its own words:\n" + problem.getMessage()); // for patterns that look for the start of a line
    }
  }

  private static Object get(Object receiver, String getter) throws ReflectiveOperationException {
    return receiver.getClass().getMethod(getter).invoke(receiver);
  }

  /** Calls through the framework's public type, since the receiver's own class may be out of reach. */
  private static Object call(Object receiver, String type, String name, Object... arguments) throws Throwable {
    for (Method method : Class.forName(type, false, receiver.getClass().getClassLoader()).getDeclaredMethods()) {
      if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
        method.setAccessible(true);
        try {
          return method.invoke(receiver, arguments);
        } catch (InvocationTargetException wrapped) {
          throw wrapped.getCause();
        }
      }
    }
    throw new NoSuchMethodError(type + "." + name);
  }
}

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.regex.Pattern;

/**
 * confrun's agent for the test JVM. It redirects each call by which a framework enforces a time limit to
 * {@link ConfrunLimits}, and each by which it runs a clean-up or reports a result to {@link ConfrunFixtures}. No
 * listener would do: by the time that one hears of a test, the framework may have wrapped its limit in another
 * error, or taken it for an expected one, and nothing says whether the test or its clean-up threw.
 */
public final class ConfrunAgent implements ClassFileTransformer {
  private static final String LIMITS = "ConfrunLimits";
  private static final String FIXTURES = "ConfrunFixtures";
  private static final String PLATFORM = "org/junit/platform/engine/support/hierarchical/";

  private static final Call[] CALLS = {
    new Call(
        "org/junit/internal/runners/statements/FailOnTimeout"
            + "|org/junit/jupiter/engine/extension/\\w*TimeoutInvocation\\$InterruptTask"
            + "|org/spockframework/runtime/extension/builtin/TimeoutInterceptor(\\$\\d+)?",
        "java/lang/Thread", "interrupt()V", "java/lang/Thread", LIMITS),
    new Call(
        "org/junit/jupiter/engine/extension/SeparateThreadTimeoutInvocation",
        ".*", "initCause(Ljava/lang/Throwable;)Ljava/lang/Throwable;", "java/lang/Throwable", LIMITS),
    new Call(
        "org/testng/internal/(invokers/)?MethodInvocationHelper",
        "org/testng/ITestResult", "setThrowable(Ljava/lang/Throwable;)V", "java/lang/Object", LIMITS),
    new Call(
        "org/testng/(TestRunner|TestTaskExecutor|internal/thread/ThreadUtil)",
        ".*", "awaitTermination(JLjava/util/concurrent/TimeUnit;)Z", "java/util/concurrent/ExecutorService", LIMITS),
    new Call(
        "org/testng/internal/thread/ThreadUtil",
        ".*", "invokeAll(Ljava/util/Collection;JLjava/util/concurrent/TimeUnit;)Ljava/util/List;",
        "java/util/concurrent/ExecutorService", LIMITS),
    fixtures(PLATFORM + "ThrowableCollector", ".*\\$Executable", "execute()V"),
    fixtures(PLATFORM + "NodeTestTask", PLATFORM + "Node", "after(L" + PLATFORM + "EngineExecutionContext;)V"),
    fixtures(PLATFORM + "NodeTestTask", ".*",
        "executionFinished(Lorg/junit/platform/engine/TestDescriptor;Lorg/junit/platform/engine/TestExecutionResult;)V"),
    fixtures("org/junit/internal/runners/statements/RunAfters", ".*",
        "invokeExplosively(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;"),
    fixtures("org/junit/rules/ExternalResource\\$1", "org/junit/rules/ExternalResource", "after()V"),
    fixtures("junit/framework/TestCase", "junit/framework/TestCase", "tearDown()V"),
    fixtures("org/junit/internal/runners/(model/EachTestNotifier|JUnit38ClassRunner\\$OldTestClassAdaptingListener)", ".*",
        "fireTestFailure(Lorg/junit/runner/notification/Failure;)V"),
    fixtures("org/testng/internal/(invokers/)?(Config)?Invoker", "org/testng/ITestResult", "setStatus(I)V"),
  };

  private static Call fixtures(String callers, String owners, String method) {
    return new Call(callers, owners, method, "java/lang/Object", FIXTURES);
  }

  /** Starts the agent. Its argument is the file in which to note the limits that fire; other notes lie beside it. */
  public static void premain(String file, Instrumentation instrumentation) {
    ConfrunLimits.file = file;
    ConfrunFixtures.folder = new File(file + ".fixtures");
    ConfrunCoverage.saveAtExit(new File(new File(file).getParentFile(), "coverage"));
    instrumentation.addTransformer(new ConfrunAgent());
  }

  @Override
  public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    if (name == null || !name.startsWith("org/") && !name.startsWith("junit/")) {
      return null;
    }
    if (name.equals("org/testcontainers/utility/ResourceReaper")) {
      ConfrunContainers.noteSession(loader, ConfrunLimits.file + ".containers");
    }
    byte[] changed = null;
    for (Call call : CALLS) {
      if (call.callers.matcher(name).matches()) {
        changed = new ClassFile(changed == null ? bytes : changed).redirect(call);
      }
    }
    return changed;
  }

  /**
   * A call that goes to the hook's static method of its name. That takes the receiver as its first argument, and
   * takes the frameworks' types, which the agent is compiled without, as Object.
   */
  private static final class Call {
    final Pattern callers;
    final String owners;
    final String method;
    final String receiver;
    final String hook;

    Call(String callers, String owners, String method, String receiver, String hook) {
      this.callers = Pattern.compile(callers);
      this.owners = owners;
      this.method = method;
      this.receiver = receiver;
      this.hook = hook;
    }
  }

  /**
   * Just enough of the class file format to swap one call for another. No instruction moves, so nothing else
   * needs rewriting, and no bytecode library has to keep up with the JDK.
   */
  private static final class ClassFile {
    private static final int POOL_COUNT = 8;
    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;
    private static final int NAME_AND_TYPE = 12;
    /** The size of each kind of constant, by its tag, without any text. */
    private static final int[] SIZES = {0, 3, 0, 5, 5, 9, 9, 3, 3, 5, 5, 5, 5, 0, 0, 4, 3, 5, 5, 3, 3};

    private static final byte INVOKE_VIRTUAL = (byte) 0xb6;
    private static final byte INVOKE_STATIC = (byte) 0xb8;
    private static final byte INVOKE_INTERFACE = (byte) 0xb9;
    private static final byte NOP = 0;

    private final byte[] bytes;
    private final int[] constants;
    private final int poolEnd;

    ClassFile(byte[] original) {
      bytes = original.clone();
      constants = new int[number(POOL_COUNT)];
      int at = POOL_COUNT + 2;
      for (int i = 1; i < constants.length; i++) {
        int tag = bytes[at];
        constants[i] = at;
        at += SIZES[tag] + (tag == UTF8 ? number(at + 1) : 0);
        if (tag == LONG || tag == DOUBLE) {
          i++; // each fills two places
        }
      }
      poolEnd = at;
    }

    byte[] redirect(Call call) {
      int first = constants.length;
      int target = first + 5;
      for (int at = poolEnd; at + 4 < bytes.length; at++) {
        if (bytes[at] == INVOKE_VIRTUAL && refersTo(number(at + 1), METHOD, call)) {
          ByteBuffer.wrap(bytes, at, 3).put(INVOKE_STATIC).putShort((short) target);
        } else if (bytes[at] == INVOKE_INTERFACE && refersTo(number(at + 1), INTERFACE_METHOD, call)) {
          ByteBuffer.wrap(bytes, at, 5).put(INVOKE_STATIC).putShort((short) target).put(NOP).put(NOP);
        }
      }
      ByteBuffer.wrap(bytes).putShort(POOL_COUNT, (short) (target + 1));

      ByteArrayOutputStream result = new ByteArrayOutputStream();
      String[] signature = call.method.split("\\(");
      String descriptor = "(L" + call.receiver + ";" + signature[1].replaceAll("Lorg/[^;]+;", "Ljava/lang/Object;");
      try (DataOutputStream out = new DataOutputStream(result)) {
        out.write(bytes, 0, poolEnd);
        for (String text : new String[] {call.hook, signature[0], descriptor}) {
          out.writeByte(UTF8);
          out.writeUTF(text);
        }
        for (int[] constant : new int[][] {{CLASS, first}, {NAME_AND_TYPE, first + 1, first + 2}, {METHOD, first + 3, first + 4}}) {
          out.writeByte(constant[0]);
          for (int i = 1; i < constant.length; i++) {
            out.writeShort(constant[i]);
          }
        }
        out.write(bytes, poolEnd, bytes.length - poolEnd);
      } catch (IOException problem) {
        throw new UncheckedIOException(problem);
      }
      return result.toByteArray();
    }

    private boolean refersTo(int index, int tag, Call call) {
      if (index >= constants.length || bytes[constants[index]] != tag) {
        return false;
      }
      int owner = constants[number(constants[index] + 1)];
      int member = constants[number(constants[index] + 3)];
      return (text(member + 1) + text(member + 3)).equals(call.method) && text(owner + 1).matches(call.owners);
    }

    private String text(int reference) {
      int at = constants[number(reference)];
      return new String(bytes, at + 3, number(at + 1), StandardCharsets.UTF_8);
    }

    private int number(int at) {
      return ByteBuffer.wrap(bytes).getChar(at);
    }
  }
}

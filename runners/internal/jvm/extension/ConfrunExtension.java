import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.ExecutionListener;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Build;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/**
 * confrun's Maven extension. A POM's settings win over the command line, and Surefire's report folder
 * has no property at all, so they are set here. With -Dconfrun.results it runs Surefire and Failsafe
 * alone, on a build that is already made.
 */
public final class ConfrunExtension extends AbstractMavenLifecycleParticipant {
  private static final String NO_CLASS = "(?!)";

  /** A plugin that runs tests. Failsafe goes first, since a failure under Surefire ends the module's build. */
  enum Tester {
    Failsafe("integration-test", "process-test-classes", "**/IT*", "**/*IT", "**/*ITCase"),
    Surefire("test", "test", "**/Test*", "**/*Test", "**/*Tests", "**/*TestCase");

    final String artifact = "maven-" + name().toLowerCase(Locale.ROOT) + "-plugin";
    final String goal;
    final String phase;
    final List<String> includes;

    Tester(String goal, String phase, String... includes) {
      this.goal = goal;
      this.phase = phase;
      this.includes = Arrays.asList(includes);
    }
  }

  /** The executions that Maven has been given, and has not started yet. */
  private final Set<String> due = Collections.synchronizedSet(new TreeSet<>());
  private ConfrunOutputs outputs;

  @Override
  public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
    Path results = path(session, "confrun.results");
    try {
      List<String> wanted = Arrays.asList(session.getUserProperties().getProperty("confrun.execution", "").split(","));
      List<String> absent = new ArrayList<>(wanted);
      absent.remove("");
      if (session.getUserProperties().getProperty("confrun.modules") != null) {
        ConfrunModules.write(session, path(session, "confrun.modules"));
      }
      for (MavenProject project : session.getProjects()) {
        Map<PluginExecution, Tester> chosen = new IdentityHashMap<>();
        if (isSelected(session, project)) {
          choose(session, project, wanted, chosen);
        }
        chosen.keySet().forEach(tests -> absent.removeIf(tests.getId()::equals));
        chosen.forEach((tests, tester) -> due.add(fileName(project) + " " + tester.artifact + " " + tests.getId()));
        if (results != null) {
          resume(session, project);
          for (PluginExecution tests : chosen.keySet()) {
            separate(chosen.get(tests), tests, project, results);
            attachAgent(session, project, tests);
            keepSuiteFiles(session, tests);
          }
        }
        install(project, chosen, results == null);
      }
      if (!absent.isEmpty()) {
        throw new MavenExecutionException("no chosen module has a Surefire or Failsafe execution " + absent.get(0)
            + "; correct -Dconfrun.execution under `args` in confrun.yaml", session.getRequest().getPom());
      }
      if (results != null) {
        watchExecutions(session);
        Files.createFile(results.resolve("began"));
      } else if (due.isEmpty()) {
        throw new MavenExecutionException("no chosen module runs Surefire or Failsafe, so no test would run"
            + "; correct `packages`, or turn the tests on with a profile under `args` in confrun.yaml", session.getRequest().getPom());
      } else {
        outputs = new ConfrunOutputs(session, path(session, "confrun.scratch"));
        outputs.removeStale();
      }
    } catch (IOException problem) {
      throw new MavenExecutionException(problem.toString(), problem);
    }
  }

  @Override
  public void afterSessionEnd(MavenSession session) throws MavenExecutionException {
    Path results = path(session, "confrun.results");
    try {
      if (results != null) {
        Files.write(results.resolve("ending"), ending(session, results).getBytes(StandardCharsets.UTF_8));
      } else if (!session.getResult().hasExceptions()) {
        outputs.stampAll();
        ConfrunModules.writeOutsiders(session, path(session, "confrun.scratch").resolve("outsiders"));
        for (MavenProject project : session.getProjects()) {
          try (OutputStream file = Files.newOutputStream(saved(session, project))) {
            project.getProperties().store(file, null);
          }
        }
      }
    } catch (IOException problem) {
      throw new MavenExecutionException(problem.toString(), problem);
    }
  }

  /**
   * Maven 4 gives out views of a model that cannot change, so the plugins are replaced by copies as a whole. Each
   * list is emptied first, since Maven 4 takes one with the same names for no change.
   */
  private static void install(MavenProject project, Map<PluginExecution, Tester> chosen, boolean builds) {
    List<Plugin> plugins = new ArrayList<>();
    for (Plugin original : project.getBuildPlugins()) {
      Plugin plugin = original.clone();
      List<PluginExecution> kept = new ArrayList<>();
      for (PluginExecution execution : original.getExecutions()) {
        chosen.forEach((tests, tester) -> {
          if (tester.artifact.equals(plugin.getArtifactId()) && tests.getId().equals(execution.getId())) {
            kept.add(tests);
          }
        });
        if (builds && !runsTests(plugin, execution)) {
          kept.add(execution.clone());
        }
      }
      // Maven 3.8 defaults to Surefire 2.12.4, whose filters cannot name a method of one class.
      if (isTester(plugin) && String.valueOf(plugin.getVersion()).matches("2\\.(1?\\d|2[01])(\\D.*)?")) {
        plugin.setVersion("2.22.2");
      }
      plugin.setExecutions(new ArrayList<>());
      plugin.setExecutions(kept);
      plugins.add(plugin);
    }
    Build build = project.getBuild();
    build.setPlugins(new ArrayList<>());
    build.setPlugins(plugins);
    build.flushPluginMap();
  }

  /** Sees that each execution really starts, since a build that passes one over ends as well as any. */
  private void watchExecutions(MavenSession session) {
    ExecutionListener others = session.getRequest().getExecutionListener();
    session.getRequest().setExecutionListener((ExecutionListener) Proxy.newProxyInstance(
        ExecutionListener.class.getClassLoader(), new Class<?>[] {ExecutionListener.class}, (proxy, method, arguments) -> {
          if (method.getName().equals("mojoStarted")) {
            ExecutionEvent event = (ExecutionEvent) arguments[0];
            MojoExecution started = event.getMojoExecution();
            due.remove(fileName(event.getProject()) + " " + started.getArtifactId() + " " + started.getExecutionId());
          }
          return method.invoke(others, arguments);
        }));
  }

  /** Gives "passed", "failed", or else what went wrong: --fail-never hides that from the exit code. */
  private String ending(MavenSession session, Path results) throws IOException {
    for (Throwable problem : session.getResult().getExceptions()) {
      Throwable cause = problem.getCause();
      if (!(cause instanceof MojoFailureException) || cause.getCause() != null) {
        while (problem.getCause() != null) {
          problem = problem.getCause();
        }
        return "Maven broke off: " + problem.getMessage();
      }
    }
    if (!due.isEmpty()) {
      return "Maven never started these tests: " + String.join(", ", due);
    }
    boolean failed = session.getResult().hasExceptions();
    // Failsafe only notes how it ended, for a later goal that a failure under Surefire would keep from running.
    for (MavenProject project : session.getProjects()) {
      Path file = summary(project, results);
      String summary = Files.exists(file) ? new String(Files.readAllBytes(file), StandardCharsets.UTF_8) : "";
      Matcher crash = Pattern.compile("<failureMessage>(?:[\\w.]+: )*([^<]+)").matcher(summary);
      if (crash.find()) {
        System.out.println(crash.group(1).replaceAll("(?m)^", "[ERROR] "));
        return "Maven broke off: " + crash.group(1);
      }
      failed |= Pattern.compile("<(?:errors|failures)>[1-9]").matcher(summary).find();
    }
    return failed ? "failed" : "passed";
  }

  private static Path summary(MavenProject project, Path results) {
    return results.resolve(fileName(project) + ".summary");
  }

  /** Tells a module that was asked for from one that is only built for it. */
  private static boolean isSelected(MavenSession session, MavenProject project) {
    List<String> selectors = session.getRequest().getSelectedProjects();
    Path base = Paths.get(session.getRequest().getBaseDirectory());
    return selectors.isEmpty()
        || selectors.stream().anyMatch(selector -> selector.contains(":")
            ? (project.getGroupId() + ":" + project.getArtifactId()).endsWith(selector)
            : project.getFile().toPath().startsWith(base.resolve(selector).normalize()));
  }

  private static boolean runsTests(Plugin plugin, PluginExecution execution) {
    return isTester(plugin) || "test".equals(execution.getPhase());
  }

  private static boolean isTester(Plugin plugin) {
    return Arrays.stream(Tester.values()).anyMatch(tester -> tester.artifact.equals(plugin.getArtifactId()));
  }

  /** Configures the executions that are to run, so that each class runs with the settings that Maven would give it. */
  private static void choose(MavenSession session, MavenProject project, List<String> wanted,
      Map<PluginExecution, Tester> chosen) throws MavenExecutionException, IOException {
    List<PluginExecution> surefire = executions(project, Tester.Surefire, wanted);
    surefire.removeIf(tests -> !wanted.contains(tests.getId()) && !isOn(session, project, Tester.Surefire, tests));
    // Each would take the same filter, whatever its includes, and run a test again.
    if (surefire.size() > 1) {
      throw new MavenExecutionException(project.getArtifactId() + " has the Surefire executions "
          + surefire.stream().map(PluginExecution::getId).collect(Collectors.toList())
          + "; choose one with -Dconfrun.execution=ID under `args` in confrun.yaml, which takes a list", project.getFile());
    }
    List<PluginExecution> failsafe = executions(project, Tester.Failsafe, wanted);
    List<PluginExecution> on = new ArrayList<>(failsafe);
    on.removeIf(tests -> !wanted.contains(tests.getId()) && !isOn(session, project, Tester.Failsafe, tests));
    boolean isRest = session.getUserProperties().getProperty("confrun.skip") != null;
    String ofThoseOn = classesOf(project, Tester.Failsafe, on);

    for (PluginExecution tests : surefire) { // which also takes a class that no execution includes
      String others = classesOf(project, Tester.Failsafe, executions(project, Tester.Failsafe, Arrays.asList()));
      configure(Tester.Surefire, tests, isRest, filter(session, project, Tester.Surefire, tests)
          + without(others + "(?!" + classesOf(project, Tester.Surefire, tests) + ")"));
      chosen.put(tests, Tester.Surefire);
    }
    // One that the POM skips still runs a class that a behaviour names, unless another does.
    for (PluginExecution tests : isRest ? on : failsafe) {
      boolean isAlone = surefire.isEmpty() && failsafe.size() == 1;
      configure(Tester.Failsafe, tests, isRest, filter(session, project, Tester.Failsafe, tests)
          + (isAlone ? "" : without("(?!" + classesOf(project, Tester.Failsafe, tests) + ")"))
          + (on.contains(tests) ? "" : without(ofThoseOn)));
      chosen.put(tests, Tester.Failsafe);
    }
  }

  /** Gives copies of the plugin's executions that run tests, or just the wanted ones if any are among them. */
  static List<PluginExecution> executions(MavenProject project, Tester tester, List<String> wanted) {
    Plugin plugin = project.getPlugin("org.apache.maven.plugins:" + tester.artifact);
    if (plugin == null) {
      return new ArrayList<>();
    }
    List<PluginExecution> all = plugin.getExecutions().stream().map(PluginExecution::clone).collect(Collectors.toList());
    all.removeIf(tests -> !tests.getGoals().contains(tester.goal));
    boolean isNamed = all.stream().anyMatch(tests -> wanted.contains(tests.getId()));
    all.removeIf(tests -> isNamed ? !wanted.contains(tests.getId()) : "none".equals(tests.getPhase()));
    return all;
  }

  static boolean isOn(MavenSession session, MavenProject project, Tester tester, PluginExecution execution) {
    if (tester == Tester.Failsafe && Boolean.parseBoolean(setting(session, project, execution, "skipITs"))) {
      return false;
    }
    for (String name : new String[] {"skip", "skipTests"}) {
      Xpp3Dom setting = settings(execution).getChild(name);
      if (setting != null && Boolean.parseBoolean(setting.getValue())) {
        return false;
      }
    }
    return true;
  }

  /** Surefire drops the POM's includes and excludes once it has a filter, so a rest unit's repeats them. */
  private static String filter(MavenSession session, MavenProject project, Tester tester, PluginExecution tests)
      throws IOException {
    String take = session.getUserProperties().getProperty("test");
    String skip = session.getUserProperties().getProperty("confrun.skip");
    if (skip == null) {
      return take;
    }
    List<String> selectors = new ArrayList<>(Arrays.asList(take, skip));
    if (take.isEmpty()) {
      for (String include : includes(project, tester, tests)) {
        selectors.add(include);
        // A filter is held against each nested class too, and includes are not.
        if (!include.contains("%regex") && !include.contains("#")) {
          selectors.add(include.replaceFirst("\\.(java|class)$", "") + "$*");
        }
      }
    }
    for (String exclude : listed(project, tests, "excludes")) {
      if (!exclude.startsWith("**/*$*")) {
        selectors.add("!" + exclude);
      }
    }
    return String.join(",", selectors);
  }

  /** Gives a selector that leaves out the classes whose paths a look-ahead matches. */
  private static String without(String classes) {
    return classes.startsWith(NO_CLASS) ? "" : ",!%regex[" + classes + ".*]";
  }

  private static String classesOf(MavenProject project, Tester tester, List<PluginExecution> executions)
      throws IOException {
    List<String> each = new ArrayList<>();
    for (PluginExecution tests : executions) {
      each.add(classesOf(project, tester, tests));
    }
    return each.isEmpty() ? NO_CLASS : "(?:" + String.join("|", each) + ")";
  }

  /** Gives a look-ahead for the paths of the classes that an execution includes and does not exclude. */
  static String classesOf(MavenProject project, Tester tester, PluginExecution tests) throws IOException {
    List<String> in = new ArrayList<>();
    StringBuilder out = new StringBuilder();
    List<String> patterns = new ArrayList<>(includes(project, tester, tests));
    listed(project, tests, "excludes").forEach(exclude -> patterns.add("!" + exclude));
    for (String pattern : patterns) {
      if (!pattern.startsWith("!")) {
        in.add(expression(pattern));
      } else if (!pattern.contains("#") && !pattern.startsWith("!**/*$*")) {
        out.append("(?!").append(expression(pattern.substring(1))).append(")");
      }
    }
    return out + "(?=" + String.join("|", in) + ")";
  }

  /** Turns one of Surefire's patterns into an expression for a class's path, or that of a class nested in it. */
  private static String expression(String pattern) {
    if (pattern.startsWith("%regex[")) {
      return "(?:" + pattern.substring("%regex[".length(), pattern.length() - 1).replaceFirst("#.*", "") + ")$";
    }
    String glob = pattern.replaceFirst("#.*", "").replaceFirst("\\.(java|class|\\*)$", "").replace('.', '/');
    StringBuilder expression = new StringBuilder("(?:.*/)?");
    for (Matcher piece = Pattern.compile("\\*\\*/?|.").matcher(glob.isEmpty() ? "*" : glob); piece.find(); ) {
      int at = Arrays.asList("**/", "**", "*", "?", "$").indexOf(piece.group());
      expression.append(at < 0 ? piece.group() : Arrays.asList("(?:.*/)?", ".*", "[^/]*", "[^/]", "\\$").get(at));
    }
    return expression + "(?:\\$.*)?\\.class$";
  }

  private static List<String> includes(MavenProject project, Tester tester, PluginExecution tests) throws IOException {
    List<String> includes = listed(project, tests, "includes");
    return includes.isEmpty() ? tester.includes : includes;
  }

  /** Gives the patterns of one of Surefire's lists, and of the file that adds to it. */
  private static List<String> listed(MavenProject project, PluginExecution tests, String name) throws IOException {
    List<String> lines = new ArrayList<>();
    Xpp3Dom list = settings(tests).getChild(name);
    for (Xpp3Dom item : list == null ? new Xpp3Dom[0] : list.getChildren()) {
      lines.add(item.getValue());
    }
    Xpp3Dom file = settings(tests).getChild(name + "File");
    if (file != null && file.getValue() != null) {
      lines.addAll(Files.readAllLines(project.getBasedir().toPath().resolve(file.getValue())));
    }
    return lines.stream().filter(line -> line != null && !line.trim().startsWith("#"))
        .flatMap(line -> Arrays.stream(line.split(","))).map(String::trim).filter(pattern -> !pattern.isEmpty())
        .collect(Collectors.toList());
  }

  /** Any filter would make Surefire drop a TestNG suite file, whose tests the includes need not take. */
  private static void keepSuiteFiles(MavenSession session, PluginExecution tests) {
    Properties given = session.getUserProperties();
    boolean takesAll = given.getProperty("confrun.skip") != null && given.getProperty("test").isEmpty();
    if (takesAll && settings(tests).getChild("suiteXmlFiles") != null) {
      set(tests, "test", null);
    }
  }

  private static void configure(Tester tester, PluginExecution tests, boolean isRest, String filter) {
    tests.setPhase(tester.phase);
    tests.setGoals(new ArrayList<>(Arrays.asList(tester.goal)));
    set(tests, "test", filter);
    if (!isRest) {
      set(tests, "rerunFailingTestsCount", "0");
    }
    for (String name : new String[] {"skipAfterFailureCount", "forkedProcessTimeoutInSeconds",
        "parallelTestsTimeoutInSeconds", "parallelTestsTimeoutForcedInSeconds"}) {
      set(tests, name, "0");
    }
    for (String name : new String[] {"testFailureIgnore", "failIfNoTests", "failIfNoSpecifiedTests", "disableXmlReport",
        "redirectTestOutputToFile", "trimStackTrace"}) {
      set(tests, name, "false");
    }
    if (tester == Tester.Failsafe) {
      for (String name : new String[] {"skip", "skipTests", "skipITs"}) {
        set(tests, name, "false");
      }
    }
    // These two would change the names in the report.
    set(tests, "statelessTestsetReporter", null);
    set(tests, "reportNameSuffix", null);
  }

  /** Moves all that Surefire writes out of the build folder, which other units use too. */
  private static void separate(Tester tester, PluginExecution tests, MavenProject project, Path results)
      throws IOException {
    Path own = Files.createDirectories(results.resolve(fileName(project))).toRealPath();
    Path build = new File(project.getBuild().getDirectory()).getCanonicalFile().toPath();
    String folder = fileName(project) + "@" + tester + "-" + tests.getId().replace('/', '-');
    set(tests, "reportsDirectory", results.resolve("reports").resolve(folder).toString());
    set(tests, "summaryFile", summary(project, results).toString());
    set(tests, "tempDir", build.relativize(own).toString());
  }

  /** Starts the test JVM with confrun's agent. Maven's own JVM has started already, so the tests need a fork. */
  private static void attachAgent(MavenSession session, MavenProject project, PluginExecution tests) {
    String agent = session.getUserProperties().getProperty("confrun.agent");
    set(tests, "argLine", "\"" + agent + "\" " + setting(session, project, tests, "argLine"));
    if (setting(session, project, tests, "forkCount").trim().equals("0")) {
      set(tests, "forkCount", "1");
    }
  }

  /** Gives a setting of Surefire's that a property of the same name stands in for. */
  static String setting(MavenSession session, MavenProject project, PluginExecution tests, String name) {
    Xpp3Dom setting = settings(tests).getChild(name);
    if (setting != null && setting.getValue() != null) {
      return setting.getValue();
    }
    String inherited = session.getSystemProperties().getProperty(name, project.getProperties().getProperty(name, ""));
    return session.getUserProperties().getProperty(name, inherited);
  }

  /** Restores what the build's earlier phases left in memory, such as an agent for argLine. */
  private static void resume(MavenSession session, MavenProject project) throws IOException {
    Properties properties = new Properties();
    try (InputStream file = Files.newInputStream(saved(session, project))) {
      properties.load(file);
    }
    project.getProperties().putAll(properties);
    // Maven takes a sibling module from its classes only after these phases.
    project.addLifecyclePhase("compile");
    project.addLifecyclePhase("test-compile");
  }

  static Xpp3Dom settings(PluginExecution execution) {
    Xpp3Dom settings = (Xpp3Dom) execution.getConfiguration();
    return settings == null ? new Xpp3Dom("configuration") : new Xpp3Dom(settings);
  }

  private static void set(PluginExecution execution, String name, String value) {
    Xpp3Dom settings = settings(execution);
    for (int i = settings.getChildCount() - 1; i >= 0; i--) {
      if (settings.getChild(i).getName().equals(name)) {
        settings.removeChild(i);
      }
    }
    if (value != null) {
      Xpp3Dom setting = new Xpp3Dom(name);
      setting.setValue(value);
      settings.addChild(setting);
    }
    execution.setConfiguration(settings);
  }

  private static Path saved(MavenSession session, MavenProject project) {
    return path(session, "confrun.scratch").resolve(fileName(project) + ".properties");
  }

  private static String fileName(MavenProject project) {
    return project.getGroupId() + "-" + project.getArtifactId();
  }

  private static Path path(MavenSession session, String property) {
    String value = session.getUserProperties().getProperty(property);
    return value == null ? null : Paths.get(value);
  }
}

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/**
 * Lists the modules that Maven would test by itself, whichever it was asked for. Each line has a kind, a module's
 * folder and a value, with tabs between them.
 */
final class ConfrunModules {
  private static final Pattern SOURCE = Pattern.compile("\\.(java|kt|groovy|scala)$");

  private ConfrunModules() {}

  static void write(MavenSession session, Path file) throws IOException {
    List<String> lines = new ArrayList<>();
    boolean takesChildren = !session.getSystemProperties().getProperty("maven.version", "3.").startsWith("3.");
    for (MavenProject project : session.getAllProjects()) {
      String module = "\t" + folder(project) + "\t";
      lines.add("module" + module + project.getGroupId() + ":" + project.getArtifactId());
      for (MavenProject child : project.getCollectedProjects() == null ? new ArrayList<MavenProject>() : project.getCollectedProjects()) {
        lines.add((takesChildren ? "selects" : "holds") + module + folder(child));
      }
      for (Path source : testSources(session, project)) {
        lines.add("test" + module + source);
      }
    }
    Files.write(file, lines);
  }

  /** Lists the libraries that the build took from elsewhere, each with the version of the module that needs it. */
  static void writeOutsiders(MavenSession session, Path file) throws IOException {
    Set<String> built = new TreeSet<>();
    session.getProjects().forEach(project -> built.add(project.getGroupId() + ":" + project.getArtifactId()));
    Set<String> lines = new TreeSet<>();
    for (MavenProject project : session.getProjects()) {
      for (Artifact library : project.getArtifacts()) {
        String name = library.getGroupId() + ":" + library.getArtifactId();
        if (!built.contains(name)) {
          lines.add(name + "\t" + library.getBaseVersion() + "\t" + project.getVersion());
        }
      }
    }
    Files.write(file, lines);
  }

  private static Path folder(MavenProject project) {
    return ConfrunOutputs.real(project.getBasedir().getPath());
  }

  /** Gives the sources of the classes that an execution includes, since a module that no unit needs is not compiled. */
  private static Set<Path> testSources(MavenSession session, MavenProject project) throws IOException {
    Set<Path> sources = new TreeSet<>();
    for (ConfrunExtension.Tester tester : ConfrunExtension.Tester.values()) {
      for (PluginExecution tests : ConfrunExtension.executions(project, tester, Arrays.asList())) {
        if (!ConfrunExtension.isOn(session, project, tester, tests) || isSkipped(session, project, tests)) {
          continue;
        }
        Xpp3Dom settings = ConfrunExtension.settings(tests);
        if (settings.getChild("dependenciesToScan") != null || settings.getChild("suiteXmlFiles") != null) {
          sources.add(project.getFile().toPath());
        }
        Pattern included = Pattern.compile(ConfrunExtension.classesOf(project, tester, tests));
        for (Path root : testRoots(project)) {
          try (Stream<Path> files = Files.walk(root)) {
            files.filter(path -> SOURCE.matcher(path.toString()).find())
                .filter(path -> included.matcher(SOURCE.matcher(root.relativize(path).toString()).replaceFirst(".class")).lookingAt())
                .forEach(sources::add);
          }
        }
      }
    }
    return sources;
  }

  private static boolean isSkipped(MavenSession session, MavenProject project, PluginExecution tests) {
    return Stream.of("skipTests", "maven.test.skip")
        .anyMatch(name -> Boolean.parseBoolean(ConfrunExtension.setting(session, project, tests, name)));
  }

  private static List<Path> testRoots(MavenProject project) {
    List<String> names = new ArrayList<>(project.getTestCompileSourceRoots());
    names.addAll(Arrays.asList("src/test/kotlin", "src/test/groovy", "src/test/scala"));
    Plugin helper = project.getPlugin("org.codehaus.mojo:build-helper-maven-plugin");
    for (PluginExecution adds : helper == null ? new ArrayList<PluginExecution>() : helper.getExecutions()) {
      Xpp3Dom added = ConfrunExtension.settings(adds).getChild("sources");
      if (added != null && adds.getGoals().contains("add-test-source")) {
        Arrays.stream(added.getChildren()).map(Xpp3Dom::getValue).forEach(names::add);
      }
    }
    List<Path> roots = new ArrayList<>();
    for (String name : names) {
      File root = folder(project).resolve(String.valueOf(name)).toFile();
      if (root.isDirectory()) {
        roots.add(ConfrunOutputs.real(root.getPath()));
      }
    }
    return roots;
  }
}

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Resource;
import org.apache.maven.project.MavenProject;

/**
 * Keeps a module's output true to its sources. Maven goes by files' times, and never removes what a deleted file
 * left, so the output is removed whenever the sources are not those of confrun's last build, whoever has built since.
 * A stamp in the build folder holds a digest of those sources, and then the folders that plugins generated into.
 */
final class ConfrunOutputs {
  /** What plugins generate in the build folder, and their marks that they have done so. */
  private static final String GENERATED = "(?i)generated.*|maven-status|jaxb2|.*(marker|stale).*|\\..*";

  private final MavenSession session;
  private final Path scratch;
  private final String moved;
  private final SortedMap<String, String> sources = new TreeMap<>();
  private final Map<MavenProject, String> digests = new HashMap<>();
  private final Map<MavenProject, Set<Path>> removed = new HashMap<>();

  /** Reads confrun's list of the repository's files: one digest for them all, and then each path and its state. */
  ConfrunOutputs(MavenSession session, Path scratch) throws IOException {
    this.session = session;
    this.scratch = scratch;
    String[] fields = new String(Files.readAllBytes(scratch.resolve("sources")), StandardCharsets.UTF_8).split("\0");
    moved = fields[0];
    for (int i = 1; i + 1 < fields.length; i += 2) {
      sources.put(fields[i], fields[i + 1]);
    }
  }

  void removeStale() throws IOException {
    for (MavenProject project : session.getProjects()) { // each comes after those that it needs
      digests.put(project, digestOfFiles(project));
      List<String> stamp = Files.exists(stamp(project)) ? Files.readAllLines(stamp(project)) : Arrays.asList("");
      if (!stamp.isEmpty() && stamp.get(0).equals(digest(project))) {
        continue;
      }
      Set<Path> outputs = outputs(project);
      stamp.stream().skip(1).map(build(project)::resolve).filter(path -> path.normalize().startsWith(build(project))).forEach(outputs::add);
      removed.put(project, Files.exists(build(project)) ? outputs : Collections.singleton(build(project)));
      if (Files.exists(stamp(project))) {
        writeStamp(project, "", stamp.stream().skip(1));
      }
      for (Path output : outputs) {
        remove(project, output);
      }
    }
  }

  /** Stamps a build that succeeded. If it used a folder of older output that was not known, it asks for another. */
  void stampAll() throws IOException {
    for (MavenProject project : removed.keySet()) {
      Path build = build(project);
      List<Path> generated = roots(project).filter(root -> root.startsWith(build) && !root.equals(build)).collect(Collectors.toList());
      boolean isFresh = generated.stream().allMatch(root -> !Files.exists(root) || removed.get(project).stream().anyMatch(root::startsWith)
          || build.relativize(root).getName(0).toString().matches(GENERATED));
      if (Files.isDirectory(build)) {
        writeStamp(project, isFresh ? digest(project) : "", generated.stream().map(root -> build.relativize(root).toString()));
      }
      if (!isFresh) {
        Files.write(scratch.resolve("again"), new byte[0]);
      }
    }
  }

  private static void writeStamp(MavenProject project, String digest, Stream<String> folders) throws IOException {
    Files.write(stamp(project), Stream.concat(Stream.of(digest), folders).collect(Collectors.toList()));
  }

  private String digestOfFiles(MavenProject project) {
    StringBuilder state = new StringBuilder(moved);
    for (MavenProject owner = project; owner != null && owner.getFile() != null; owner = owner.getParent()) {
      state.append(sources.get(real(owner.getFile().getPath()).toString()));
    }
    Set<Path> folders = new TreeSet<>(Arrays.asList(sourceFolder(project)));
    roots(project).forEach(folders::add);
    folders.forEach(folder -> state.append(beneath(folder)));
    session.getProjectDependencyGraph().getUpstreamProjects(project, false).forEach(needed -> state.append(digests.get(needed)));
    return hash(state);
  }

  /** Adds the folders' times, which are all that shows of a file that was added, built by someone else, and deleted. */
  private String digest(MavenProject project) throws IOException {
    StringBuilder state = new StringBuilder(digests.get(project));
    if (Files.isDirectory(sourceFolder(project))) {
      try (Stream<Path> paths = Files.walk(sourceFolder(project))) {
        paths.filter(Files::isDirectory).sorted().forEach(folder -> state.append(folder).append(folder.toFile().lastModified()));
      }
    }
    return hash(state);
  }

  private static String hash(StringBuilder state) {
    return UUID.nameUUIDFromBytes(state.toString().getBytes(StandardCharsets.UTF_8)).toString();
  }

  private SortedMap<String, String> beneath(Path folder) {
    return sources.subMap(folder + "/", folder + "0"); // the character after the slash
  }

  /** Gives the folders of code and resources, to which plugins add as the build goes on. */
  private static Stream<Path> roots(MavenProject project) {
    List<String> roots = new ArrayList<>(project.getCompileSourceRoots());
    roots.addAll(project.getTestCompileSourceRoots());
    Stream.concat(project.getResources().stream(), project.getTestResources().stream()).map(Resource::getDirectory).forEach(roots::add);
    return roots.stream().filter(root -> root != null).map(root -> real(project.getBasedir().toPath().resolve(root).toString()));
  }

  /** Packages and reports stay, since a stack or the user may need them. */
  private Set<Path> outputs(MavenProject project) {
    Set<Path> outputs = new TreeSet<>();
    outputs.add(real(project.getBuild().getOutputDirectory()));
    outputs.add(real(project.getBuild().getTestOutputDirectory()));
    File[] generated = build(project).toFile().listFiles((folder, name) -> name.matches(GENERATED));
    if (generated != null && !real(project.getBasedir().getPath()).startsWith(build(project))) {
      Arrays.stream(generated).map(File::toPath).forEach(outputs::add);
    }
    // Maven 4 keeps the last package here, and gives that to other modules however old it is.
    for (Path above = real(project.getBasedir().getPath()); above != null; above = above.getParent()) {
      for (String folder : new String[] {"target", ".mvn/target"}) {
        outputs.add(above.resolve(Paths.get(folder, "project-local-repo", project.getGroupId(), project.getArtifactId())));
      }
    }
    return outputs;
  }

  /** Removes no source, even where a POM mixes its output with them. */
  private void remove(MavenProject project, Path output) throws IOException {
    if (!Files.exists(output, LinkOption.NOFOLLOW_LINKS) || real(project.getBasedir().getPath()).startsWith(output)) {
      return;
    }
    List<Path> paths;
    try (Stream<Path> all = Files.walk(output)) {
      paths = all.sorted(Comparator.reverseOrder()).collect(Collectors.toList());
    }
    for (Path path : paths) {
      if (!sources.containsKey(path.toString()) && beneath(path).isEmpty()) {
        Files.deleteIfExists(path);
      }
    }
  }

  private static Path sourceFolder(MavenProject project) {
    return real(new File(project.getBasedir(), "src").getPath());
  }

  private static Path build(MavenProject project) {
    return real(project.getBuild().getDirectory());
  }

  private static Path stamp(MavenProject project) {
    return build(project).resolve("confrun-sources");
  }

  static Path real(String path) {
    try {
      return new File(path).getCanonicalFile().toPath();
    } catch (IOException unreadable) {
      return Paths.get(path).toAbsolutePath().normalize();
    }
  }
}

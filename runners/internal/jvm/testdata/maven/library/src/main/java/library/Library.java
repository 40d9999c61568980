package library;

public final class Library {
  private Library() {}

  public static String word() {
    return "given";
  }
}

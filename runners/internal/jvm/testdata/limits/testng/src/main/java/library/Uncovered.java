package library;

/** No test covers this. */
public class Uncovered {}

using System.Diagnostics;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

namespace Fixture;

/// <summary>
/// Offers one test for each line of the file that FIXTURE_TESTS names. The end of a test's name says
/// what it does, unless FIXTURE_SAYS_ and that end name a variable: then it fails in those words.
/// Filtering, logging and hang detection are left to VSTest.
/// </summary>
[FileExtension(".dll")]
[DefaultExecutorUri(ExecutorName)]
[ExtensionUri(ExecutorName)]
public sealed class Adapter : ITestDiscoverer, ITestExecutor
{
    private const string ExecutorName = "executor://confrun/fixture";
    private static readonly string[] FilterProperties = ["FullyQualifiedName"];

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext discoveryContext, IMessageLogger logger, ITestCaseDiscoverySink discoverySink)
    {
        foreach (TestCase test in List(sources))
        {
            discoverySink.SendTestCase(test);
        }
    }

    public void RunTests(IEnumerable<string>? sources, IRunContext? runContext, IFrameworkHandle? frameworkHandle)
    {
        ITestCaseFilterExpression? filter = runContext?.GetTestCaseFilter(FilterProperties, _ => TestCaseProperties.FullyQualifiedName);
        RunTests(List(sources ?? []).Where(test => filter?.MatchTestCase(test, _ => test.FullyQualifiedName) ?? true), runContext, frameworkHandle);
    }

    public void RunTests(IEnumerable<TestCase>? tests, IRunContext? runContext, IFrameworkHandle? frameworkHandle)
    {
        ArgumentNullException.ThrowIfNull(frameworkHandle);
        foreach (TestCase test in tests ?? [])
        {
            frameworkHandle.RecordStart(test);
            TestResult result = Run(test);
            frameworkHandle.RecordResult(result);
            frameworkHandle.RecordEnd(test, result.Outcome);
        }
    }

    public void Cancel()
    {
    }

    private static IEnumerable<TestCase> List(IEnumerable<string> sources) =>
        from source in sources
        from name in File.ReadLines(Environment.GetEnvironmentVariable("FIXTURE_TESTS") ?? "")
        select new TestCase(name, new Uri(ExecutorName), source);

    private static TestResult Run(TestCase test)
    {
        if (Environment.GetEnvironmentVariable("FIXTURE_SAYS_" + test.FullyQualifiedName.Split('.')[^1]) is string words)
        {
            return new TestResult(test)
            {
                Outcome = TestOutcome.Failed,
                ErrorMessage = words,
                Messages = { new TestResultMessage(TestResultMessage.StandardOutCategory, "printed by " + test.FullyQualifiedName) },
            };
        }
        try
        {
            return new TestResult(test) { Outcome = Act(test.FullyQualifiedName.Split('.')[^1]) };
        }
        catch (TimeoutException failure)
        {
            return new TestResult(test)
            {
                Outcome = TestOutcome.Failed,
                ErrorMessage = $"{failure.GetType()} : {failure.Message}",
                ErrorStackTrace = failure.StackTrace,
            };
        }
    }

    private static TestOutcome Act(string method)
    {
        switch (method)
        {
            case "Fails":
                throw new TimeoutException("\e[31mtimed out\e[0m waiting for the message");
            case "Skips":
                return TestOutcome.Skipped;
            case "Hangs":
                Thread.Sleep(Timeout.Infinite);
                break;
            case "Crashes":
                Console.Error.WriteLine("the client has aborted");
                Process.GetCurrentProcess().Kill();
                break;
        }
        return TestOutcome.Passed;
    }
}

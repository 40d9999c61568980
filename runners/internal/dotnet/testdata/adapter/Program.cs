using Microsoft.VisualStudio.TestPlatform.Common.Filtering;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;

// Given a file of filters and a file of names, prints what VSTest's own code selects with each filter.
string[] names = File.ReadAllLines(args[1]);
foreach ((int index, string text) in File.ReadLines(args[0]).Index())
{
    var filter = new TestCaseFilterExpression(new FilterExpressionWrapper(text));
    foreach (string name in names.Where(name => filter.MatchTestCase(new TestCase(), _ => name)))
    {
        Console.WriteLine($"{index} {name}");
    }
}

// Run from the root of the checkout. With no arguments it runs the tests; with scenes, the benchmark.
using System.Reflection;
using Taut.Tests;

if (args.Length > 0)
{
    Array.ForEach(args, Bench.Run);
    return;
}
Type[] suites = [typeof(WorldTests), typeof(PredictorTests)];
foreach (MethodInfo test in suites.SelectMany(suite => suite.GetMethods(BindingFlags.Public | BindingFlags.Static)))
{
    test.CreateDelegate<Action>()();
    Console.WriteLine($"ok {test.Name}");
}

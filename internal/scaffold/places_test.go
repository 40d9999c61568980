package scaffold

import "testing"

func TestAReportedTestThatTheSurveyMissedGetsAPackage(t *testing.T) {
	p, _ := initIn(t, goRepository([]result{
		{place: "kafka", name: "TestBus/Requeue"}, {place: "kafka", name: "TestBus/Nack"},
		{place: "nats", name: "TestBus/Requeue"}, {place: "nats", name: "TestBus/Nack"}, {place: "venv", name: "TestX"},
	}, ""), Options{})
	same(t, []string{"other/-/rest"}, takers(p, "venv", "TestX"))
}

func TestAClassOfOneNameInTwoModules(t *testing.T) {
	initWith := func(names ...string) ([]string, Result) {
		p, result := initIn(t, repositoryFiles{
			reportFile: junit(results("", names...)),
			"pom.xml":  "<project><modules><module>kafka</module><module>nats</module></modules></project>", "kafka/pom.xml": "", "nats/pom.xml": "",
			"kafka/src/test/java/BusTest.java": "package ex;", "nats/src/test/java/BusTest.java": "package ex;",
		}, Options{})
		return transports(p), result
	}
	got, result := initWith("ex.BusTest.requeue", "ex.BusTest.nack", "ex.BusTest.requeue", "ex.BusTest.nack", "ex.Generated.run")
	same(t, []string{"kafka maven . [kafka] [] ex.BusTest.requeue", "nats maven . [nats] [] ex.BusTest.requeue"}, got)
	wantNotes(t, result, "Found no sources for ex.Generated.run")

	got, result = initWith("ex.BusTest.requeue", "ex.BusTest.nack")
	same(t, []string{"main maven . [] []"}, got)
	wantNotes(t, result, "several packages could hold them")
}

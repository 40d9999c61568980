package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/runners"
)

// UnprovenError says that discovery showed that no config which init could write would work.
type UnprovenError struct{ Reason string }

func (e *UnprovenError) Error() string { return e.Reason + "\nNothing was written." }

func unprovenf(format string, args ...any) error { return &UnprovenError{fmt.Sprintf(format, args...)} }

// discover gives the tests of a run of the whole suite, and gives each place the brokers that its tests talked to.
func (s *scaffolding) discover(ctx context.Context) (tests []test, err error) {
	parts := s.parts()
	if !s.recall(ctx, len(parts.Transports)) {
		if !s.Discover {
			return nil, nil
		}
		if s.seen, err = s.observe(ctx, parts); err != nil {
			return nil, err
		}
	}
	s.Discover = true
	for i, part := range s.seen.Parts {
		tests = append(tests, s.take(part, parts.Transports[i].suite)...)
	}
	if err := s.checkRun(parts, tests); err != nil {
		return nil, err
	}
	if len(s.problems) == 0 {
		s.remember(ctx)
	}
	s.services = slices.DeleteFunc(s.services, func(service *survey.Service) bool { return !slices.Contains(s.seen.Up, service.Broker.Name) })
	if s.seen.Blind != "" {
		s.repo.Notef("Which tests talk to which broker is taken from their sources, since %s. Check that no row is of mocked tests.", s.seen.Blind)
	} else if s.watched() {
		s.assignSeen(tests)
	}
	return tests, nil
}

// watched reports whether it is known from a run which brokers each test talks to.
func (s *scaffolding) watched() bool { return len(s.seen.Up) > 0 && s.seen.Blind == "" }

// take adds to a part's project the files and packages that only its run showed, and gives its tests.
func (s *scaffolding) take(part partSeen, su *suite) []test {
	if su.ByFile() {
		files, _ := lists.Tally(part.Tests, func(t testSeen) []string { return []string{t.Package} })
		su.TakeFiles(slices.DeleteFunc(files, func(file string) bool { return file == "" }), part.Fault == "" && s.watched())
		su.places = su.Places
	}
	for _, place := range s.repo.Adopt(lists.Mapped(part.Tests, func(t testSeen) string { return fullName(t.Test) }), su.Project) {
		place.Brokers, su.places = su.needs(), append(su.places, place)
	}
	s.repo.Account(su.Project, part.Untaken)
	tests := locate(part.Tests, su.places)
	if su.ByFile() {
		setTwinsApart(tests)
	}
	return tests
}

// setTwinsApart makes a group of each file most of whose names another file has too, as two runs of one suite do.
func setTwinsApart(tests []test) {
	tests = lists.Kept(tests, func(t test) bool { return t.source != nil })
	holders := map[string][]*survey.Place{}
	for _, t := range tests {
		holders[t.Name] = lists.Added(holders[t.Name], t.source.Place)
	}
	for _, own := range lists.Grouped(tests, func(t test) *survey.Place { return t.source.Place }) {
		if 2*lists.Count(own, func(t test) bool { return len(holders[t.Name]) > 1 }) > len(own) {
			own[0].source.Place.Group = own[0].source.Place.Path()
		}
	}
}

// assignSeen replaces what the sources suggest by what was seen. A place keeps a broker whose address it reads, and all of
// them if some of its tests may not have got as far as connecting.
func (s *scaffolding) assignSeen(tests []test) {
	byPlace := map[*survey.Place][]test{}
	for _, t := range lists.Kept(tests, func(t test) bool { return t.source != nil }) {
		byPlace[t.source.Place] = append(byPlace[t.source.Place], t)
	}
	complete := !slices.ContainsFunc(s.seen.Parts, func(part partSeen) bool { return part.Fault != "" })
	for _, place := range s.repo.Places() {
		own, needs := byPlace[place], slices.Clone(place.Reads)
		talked := s.talkedTo(own)
		if len(talked) == 0 && (len(own) > 0 && !slices.ContainsFunc(own, test.passed) || !complete) {
			needs = place.Brokers
		}
		place.Brokers = lists.Added(lists.Kept(needs, func(b *broker.Broker) bool { return s.service(b) != nil }), talked...)
		place.Exclusive = place.Exclusive && len(talked) == 0
	}
}

func (s *scaffolding) talkedTo(tests []test) (brokers []*broker.Broker) {
	for _, service := range s.services {
		if slices.ContainsFunc(tests, func(t test) bool { return slices.Contains(t.Talked, service.Broker.Name) }) {
			brokers = append(brokers, service.Broker)
		}
	}
	return brokers
}

// checkRun refuses a run in which tests lacked their broker, and notes the parts that did not run to their end.
func (s *scaffolding) checkRun(parts draft, tests []test) error {
	var causes []string
	for _, service := range s.services {
		why := s.seen.Down[service.Broker.Name]
		missed := slices.ContainsFunc(tests, func(t test) bool {
			return !t.passed() && !t.Imposed && t.source != nil && slices.Contains(t.source.Place.Brokers, service.Broker)
		})
		for i, part := range s.seen.Parts {
			missed = missed || part.Refusal != "" || part.Fault != "" && len(part.Tests) > 0 && slices.Contains(parts.Transports[i].needs(), service.Broker)
		}
		if why != "" && missed {
			causes = append(causes, s.stackFault(service, why))
		} else if first, _, _ := strings.Cut(why, "\n"); why != "" {
			s.repo.Notef("Left out %s, which no test missed: %s", service.Label, first)
		}
	}
	for i, part := range s.seen.Parts {
		name := parts.Transports[i].ID
		if part.Refusal != "" && len(causes) == 0 {
			causes = append(causes, fmt.Sprintf("the tests of %s could not reach their broker (see %s): %s\n%s", name, part.Log, part.Refusal, s.adviceOn(part.Refusal)))
		}
		if part.Fault != "" {
			s.problemf("The tests of %s did not all run (see %s): %s\nMend that, and run `%s`.",
				name, part.Log, part.Fault, s.commandWith("--force"))
		}
	}
	switch {
	case len(causes) > 0:
		return unprovenf("%s", strings.Join(causes, "\n"))
	case slices.ContainsFunc(tests, func(t test) bool { return t.Status != runners.Open }) && s.brokerTestsRan(parts):
		return nil
	case len(s.problems) > 0 && len(tests) > 0:
		return unprovenf("%s", strings.Join(s.problems, "\n"))
	}
	return errors.New(cmp.Or(strings.Join(s.problems, "\n"), "the suite ran no test.") + "\nNothing was written. You can also run the suite yourself, and pass its report with --report")
}

// brokerTestsRan reports whether any test ran of the parts that need a broker, if there are such parts. Without them a suite's
// helpers would become the behaviours.
func (s *scaffolding) brokerTestsRan(parts draft) bool {
	needed := false
	for i, part := range s.seen.Parts {
		if len(parts.Transports[i].needs()) > 0 {
			if needed = true; part.Fault == "" || len(part.Tests) > 0 {
				return true
			}
		}
	}
	return !needed
}

func (s *scaffolding) stackFault(service *survey.Service, why string) string {
	next := fmt.Sprintf("Mend %s and run `%s` again", cmp.Or(service.From, service.Compose[0]), s.commandWith())
	switch {
	case service.Recipe != "" && service.From == "":
		next = fmt.Sprintf("Mend that and run `%s` again; %s_IMAGE chooses the recipe's image", s.commandWith(), strings.ToUpper(service.Broker.Name))
	case slices.Contains(Recipes(), service.Broker.Name):
		next += fmt.Sprintf(", or use confrun's recipe with `%s`", s.commandWith("--recipe", service.Broker.Name))
	}
	return fmt.Sprintf("stack %s did not start: %s\n%s.", service.Label, why, next)
}

var number = regexp.MustCompile(`\b\d{4,5}\b`)

// adviceOn says what to type about a connection that was refused.
func (s *scaffolding) adviceOn(refusal string) string {
	for _, text := range number.FindAllString(refusal, -1) {
		port, _ := strconv.Atoi(text)
		if b := broker.OnPort(port); b != nil && s.service(b) == nil && slices.Contains(Recipes(), b.Name) {
			return fmt.Sprintf("Nothing in the project starts %s. Run `%s`.", b.Name, s.commandWith("--recipe", b.Name))
		}
	}
	return fmt.Sprintf("Publish that port in a compose file and run `%s` again, or name only the folders to take, as in `confrun init --discover PATH`.", s.commandWith())
}

// checkConfig notes each transport that showed nothing, and each parent that would have been one.
func (s *scaffolding) checkConfig(d draft, matrix infer.Matrix, tests []test) {
	if !s.Discover {
		return
	}
	const advice = "Give them what they ask for, such as a flag after `--` or a variable, and run `%s`."
	for _, t := range d.Transports {
		own := lists.Kept(tests, func(test test) bool {
			return test.source != nil && slices.Contains(t.places, test.source.Place) && !test.Parent
		})
		if len(own) > 0 && !slices.ContainsFunc(own, func(t test) bool { return t.Status != runners.Skipped }) {
			reason := lists.Commonest(lists.Mapped(own, func(t test) string { return t.Message }))
			s.problemf("All the tests of %s skipped, most of them with %q. "+advice, t.ID, reason, s.commandWith("--force"))
		} else if s.watched() && t.Stack != "" && len(own) > 0 && !slices.ContainsFunc(own, test.passed) && len(s.talkedTo(own)) == 0 {
			s.problemf("No test of %s passed, and none talked to stack %s. Check that its `env` has the variables from which they read its address.", t.ID, t.Stack)
		}
	}
	if len(matrix.Idle) > 0 {
		s.problemf("All the tests of %s skipped. "+advice, lists.Some(matrix.Idle), s.commandWith("--force"))
	}
	if len(s.problems) > 0 {
		s.forget() // the next run may have other variables
	}
}

func (s *scaffolding) problemf(format string, args ...any) {
	s.problems = append(s.problems, fmt.Sprintf(format, args...))
}

package model

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/compose/stacks"
	"github.com/confrun/confrun/internal/dev/testenv"
)

func mustLoad(t *testing.T, file string, source Source) *Model {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"compose.yaml": file})
	source.Files = []string{filepath.Join(dir, "compose.yaml")}
	m, err := Load(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// wantRendered renders with ports from 20001 up, and looks for each piece of JSON.
func wantRendered(t *testing.T, m *Model, c Changes, pieces ...string) {
	t.Helper()
	next := 20000
	c.Name, c.FreePort = "copy", func() (int, error) { next++; return next, nil }
	text, err := m.Render(c)
	if err != nil || !json.Valid(text) {
		t.Fatalf("%v in %s", err, text)
	}
	for _, piece := range pieces {
		if !strings.Contains(string(text), piece) {
			t.Errorf("want %s in %s", piece, text)
		}
	}
}

const brokers = `
services:
  a-kafka:
    image: x
    container_name: broker
    ports: ["9092:9092", "[::1]:9092:9092"]
    environment:
      KAFKA_LISTENERS: HOST://0.0.0.0:9092
      KAFKA_CFG_ADVERTISED_LISTENERS: HOST://localhost:9092,INNER://broker:9092,OTHER://localhost:90921
      KAFKA_ADVERTISED_PORT: 9092
  b-redpanda:
    image: x
    ports: ["127.0.0.1:19092:19092"]
    command: [start, --kafka-addr, "0.0.0.0:19092", --advertise-kafka-addr, "in://b-redpanda:9092,out://127.0.0.1:19092"]
  c-script:
    image: x
    network_mode: container:broker
    entrypoint: [sh, -c, "run --listen 0.0.0.0:9092 --override advertised.listeners=A://localhost:9092"]
`

func TestIsolationMovesOnlyWhatTheHostIsTold(t *testing.T) {
	m := mustLoad(t, brokers, Source{})
	wantRendered(t, m, Changes{Isolate: true},
		`["20001:9092/tcp","[::1]:20001:9092/tcp"]`, `"HOST://0.0.0.0:9092"`, `"KAFKA_ADVERTISED_PORT":"20001"`,
		`"HOST://localhost:20001,INNER://broker:9092,OTHER://localhost:90921"`,
		`"0.0.0.0:19092","--advertise-kafka-addr","in://b-redpanda:9092,out://127.0.0.1:20002"`,
		`--listen 0.0.0.0:9092 --override advertised.listeners=A://localhost:20001`,
		`"container_name":"copy-broker"`, `"aliases":["broker"]`, `"network_mode":"container:copy-broker"`)
	wantRendered(t, m, Changes{Isolate: true, Host: "engine"}, `"HOST://engine:20001,INNER://broker:9092`)
	wantRendered(t, m, Changes{}, `"9092:9092/tcp"`, `"HOST://localhost:9092,`, `"container_name":"broker"`)
}

func TestAnOverrideHoldsOnlyWhatDiffers(t *testing.T) {
	m := mustLoad(t, brokers+"    volumes_from: [b-redpanda, 'container:broker:ro']\n    environment: {OWN: value}\n", Source{})
	override := func(isolate bool) string {
		text, err := m.Override(Changes{Name: "copy", Isolate: isolate, FreePort: func() (int, error) { return 20001, nil }})
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	plain, isolated := override(false), override(true)
	for _, piece := range []string{
		"environment: !override", "localhost:20001", "command: !override", "entrypoint: !override", `"aliases": ["broker"]`,
		`container_name: "copy-broker"`, `network_mode: "container:copy-broker"`, `["b-redpanda", "container:copy-broker:ro"]`,
	} {
		if !strings.Contains(isolated, piece) || strings.Contains(plain, piece) {
			t.Errorf("want %s in the first and not in the second:\n%s\n%s", piece, isolated, plain)
		}
	}
	if strings.Contains(isolated, "OWN") {
		t.Errorf("it repeats variables that stay as they are:\n%s", isolated)
	}
}

func TestWhichServicesRun(t *testing.T) {
	t.Setenv("COMPOSE_PROFILES", "")
	const file = `
services:
  broker: {image: x, depends_on: [store]}
  store: {image: x}
  ui: {image: x, profiles: [tools]}
  seed: {image: x, profiles: [setup], depends_on: [broker]}`
	for want, source := range map[string]Source{
		"broker store":      {},
		"store":             {Services: []string{"store"}},
		"ui":                {Services: []string{"ui"}},
		"broker store ui":   {Profiles: []string{"tools"}},
		"broker seed store": {Jobs: []string{"seed"}},
	} {
		if got := strings.Join(mustLoad(t, file, source).ServiceNames(), " "); got != want {
			t.Errorf("%+v: got %s, want %s", source, got, want)
		}
	}
}

func TestNeeds(t *testing.T) {
	m := mustLoad(t, `
name: mine
services:
  a: {image: x, container_name: aa, ports: ["7000-7001:7000-7001", "53:53/udp", "80"], volumes: ["plain:/a", "named:/b", "outer:/c"]}
volumes: {plain: {}, named: {name: fixed}, outer: {external: true}, unused: {name: unused}}
networks: {default: {ipam: {config: [{subnet: 10.9.0.0/24}]}}}`, Source{})
	for isolate, want := range map[bool]string{
		false: "{[{udp  53} {tcp  7000} {tcp  7001}] [volume fixed container name aa] [subnet 10.9.0.0/24 volume outer]}",
		true:  "{[] [] [subnet 10.9.0.0/24 volume outer]}",
	} {
		needs := m.Needs(isolate)
		slices.SortFunc(needs.Ports, func(a, b port.Port) int { return a.Number - b.Number })
		if got := fmt.Sprint(needs); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	wantRendered(t, m, Changes{Labels: map[string]string{"l": "v"}},
		`"plain":{"labels":{"l":"v"},"name":"copy_plain"}`, `"outer":{"external":true,"name":"outer"}`, `"20001:80/tcp"`)
}

func TestLoopbackPortsMoveOnlyAsFarAsTheirFilesAllow(t *testing.T) {
	m := mustLoad(t, `services: {a: {image: x, ports: ["127.0.0.1:7000:7000", "[::1]:7000:7000"]}}`, Source{})
	wantRendered(t, m, Changes{Host: "docker"}, `["127.0.0.1:7000:7000/tcp","[::1]:7000:7000/tcp"]`)
	wantRendered(t, m, Changes{Host: "192.0.2.1", Gateway: true}, `["192.0.2.1:7000:7000/tcp"]`)
}

func TestEachRecipeCanBeReachedOnARemoteEngine(t *testing.T) {
	for _, name := range []string{"kafka", "rabbitmq", "nats", "redis", "mosquitto", "postgres", "pulsar", "rocketmq", "sqs", "pubsub"} {
		recipe, _ := stacks.Recipe(name)
		m := mustLoad(t, string(recipe), Source{})
		wantRendered(t, m, Changes{}, `"ports":["127.0.0.1:`)
		wantRendered(t, m, Changes{Host: "docker"}, `"ports":["0.0.0.0:`)
		switch name {
		case "kafka":
			wantRendered(t, m, Changes{Host: "docker"}, "HOST://docker:19092,INTERNAL://kafka:9094")
		case "postgres": // the image of 18 refuses its own default beside older data, and mounts nothing at the older place
			wantRendered(t, m, Changes{}, `"PGDATA":"/var/lib/postgresql/confrun"`)
		}
	}
}

func TestLastingData(t *testing.T) {
	for mount, want := range map[string]string{
		"./data:/var/lib/confluent": "can write to the folder", "outer:/data": "the external volume outer", "bound:/data": "the folder /srv",
		"./data:/data:ro": "", "own:/data": "", "/data": "", "./compose.yaml:/a": "", "./a:/mosquitto/config": "", "/run/other.sock:/a": "",
	} {
		got := mustLoad(t, `services: {a: {image: x, volumes: ["`+mount+`"]}}
volumes: {own: {}, outer: {external: true}, bound: {driver_opts: {type: none, o: bind, device: /srv}}}`, Source{}).LastingData()
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", mount, got, want)
		}
	}
}

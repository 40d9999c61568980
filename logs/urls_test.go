package logs

import "testing"

func TestThePasswordInAnyURLIsHidden(t *testing.T) {
	for text, want := range map[string]string{
		"dial amqps://app:s3cret@broker/app failed":       "dial amqps://app:***@broker/app failed",
		"redis://:p@ss/w,rd@host:6379":                    "redis://:***@host:6379",
		"amqp://a:one@h1,amqp://b:two@h2":                 "amqp://a:***@h1,amqp://b:***@h2",
		"amqp://app:123456@host":                          "amqp://app:***@host",
		"amqp://me@corp.example:s3cret@host":              "amqp://me@corp.example:***@host",
		"redis://default:4711/abc@host":                   "redis://default:***@host",
		"tls://t0ken@host":                                "tls://***@host",
		"amqp://host:5672/vhost":                          "",
		"nats://t0ken@host:4222":                          "nats://***@host:4222",
		"jdbc:postgresql://h:5432/db?password=x&ssl=true": "jdbc:postgresql://h:5432/db?password=***&ssl=true",
		"cut at amqp://app:s3cr…":                         "cut at amqp://app:***…",
		"http://localhost:3000/node_modules/@scope/a.js":  "",
		"file:///app/node_modules/@scope/a.js:12":         "",
		"http://[::1]:8080/@me ssh://git@host/repo":       "",
	} {
		if want == "" {
			want = text
		}
		if got := NewRedactor(nil).Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

package logs

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"
)

var plainCases = map[string]string{
	"a\tb é 日本 👩‍👩‍👧\n":                          "a\tb é 日本 👩‍👩‍👧\n",
	"\x16=== RUN   A\nno newline\x16--- PASS\n":  "=== RUN   A\nno newline\n--- PASS\n",
	"\x1b[1;31mred\x1b[0m \x1b[2K\x1b(Bx":        "red x",
	"\x1b\x1b[31mdoubled by Go":                  "doubled by Go",
	"\x1b]0;title\aa\x1b]8;;http://x\x1b\\link":  "alink",
	"\x1b]never ends\nnext":                      "\nnext",
	"\x1b[\nnext":                                "\nnext",
	"nul\x00 bell\a back\b del\x7f c1\u009b31m":  "nul bell back del c131m",
	"a\u202eb\u2066c":                            "abc",
	"dos\r\n\r\n10%\r20%\r\r\nend":               "dos\n\n10%\n20%\nend",
	"bad\xff\xc3 cut\xe6\x97":                    "bad\ufffd\ufffd cut\ufffd\ufffd",
	"\x1b]" + strings.Repeat("x", longestEscape): "x",
}

func copied(t testing.TB, src io.Reader) string {
	t.Helper()
	var out strings.Builder
	if err := Copy(&out, src); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCopyMakesTextPlain(t *testing.T) {
	for in, want := range plainCases {
		if got := copied(t, strings.NewReader(in)); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestCopyReportsErrors(t *testing.T) {
	if Copy(io.Discard, iotest.ErrReader(io.ErrClosedPipe)) == nil {
		t.Error("a failed read went unnoticed")
	}
	reader, closed := io.Pipe()
	reader.Close()
	if Copy(closed, strings.NewReader("text")) == nil {
		t.Error("a failed write went unnoticed")
	}
}

func FuzzPlainText(f *testing.F) {
	for in := range plainCases {
		f.Add(in, uint8(7))
	}
	f.Fuzz(func(t *testing.T, in string, bound uint8) {
		whole := copied(t, strings.NewReader(in))
		if !utf8.ValidString(whole) || strings.ContainsFunc(whole, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("not plain: %q", whole)
		}
		if bytewise := copied(t, iotest.OneByteReader(strings.NewReader(in))); bytewise != whole {
			t.Errorf("byte by byte gives %q, and at once %q", bytewise, whole)
		}
		if Clean(in, math.MaxInt) != whole || Clean(whole, len(whole)) != whole {
			t.Errorf("Clean differs from Copy's %q", whole)
		}
		cut := Clean(in, int(bound))
		if len(cut) > int(bound) || !utf8.ValidString(cut) || !strings.HasPrefix(whole, strings.TrimSuffix(cut, ellipsis)) {
			t.Errorf("%q is no excerpt of %q in %d bytes", cut, whole, bound)
		}
	})
}

type counter struct{ bytes int }

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += len(p)
	return len(p), nil
}

func TestCopyTakesFlatMemoryForOneHugeLine(t *testing.T) {
	block := strings.Repeat("x", 1<<20)
	blocks := make([]io.Reader, 100)
	for i := range blocks {
		blocks[i] = strings.NewReader(block)
	}
	var before, after runtime.MemStats
	var out counter
	runtime.ReadMemStats(&before)
	err := Copy(&out, io.MultiReader(blocks...))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || out.bytes != 100<<20 || allocated > 1<<20 {
		t.Errorf("wrote %d bytes and allocated %d: %v", out.bytes, allocated, err)
	}
}

func TestTail(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if got := Tail(path, 2); got != "" {
		t.Errorf("a missing file gave %q", got)
	}
	for content, want := range map[string]string{
		"":                                     "",
		"one\ntwo\n\n\x1b[31mthree\x1b[0m\n\n": "two\nthree",
		strings.Repeat("x", 1<<20) + "\nend":   ellipsis + strings.Repeat("x", tailLineBytes-6) + ellipsis + "\nend",
	} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := Tail(path, 2); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRedact(t *testing.T) {
	const awkward = `p@ss "wörd"/+&<1>`
	for _, c := range []struct{ secret, text, want string }{
		{"hunter2", "a hunter2 b hunter2hunter2", "a *** b ***"},
		{"abab", "x ababab y", "x *** y"},
		{"", "untouched", "untouched"},
		{" hunter2\n", "got hunter2.", "got ***."},
		{"-----BEGIN KEY-----\r\nMIIEvQIBADAN\r\n}\r\n", "    MIIEvQIBADAN\n}", "    ***\n}"},
		{awkward, "?p=" + url.QueryEscape(awkward) + " /" + url.PathEscape(awkward), "?p=*** /***"},
		{awkward, url.UserPassword("u", awkward).String(), "u:***"},
		{awkward, fmt.Sprintf("%q %+q", awkward, awkward), `"***" "***"`},
		{"line one\nline two", strconv.Quote("line one\nline two"), `"***"`},
		{"amqp://guest:s3%2Fcret@host:5672/", "guest at host with s3/cret or s3%2Fcret", "guest at host with *** or ***"},
		{"nats://t0ken@a:4222,nats://u:second@b", "t0ken, second", "***, ***"},
		{"root:s3cret@tcp(db:3306)/x", "bad s3cret", "bad ***"},
		{"Endpoint=sb://x/;SharedAccessKeyName=Root;SharedAccessKey=aGk+dGhlcmU=", "Root aGk+dGhlcmU=", "Root ***"},
		{"host=db password='two words' user=me", "me: two words", "me: ***"},
		{"Server=db;Pwd=two words;Uid=me", "me: two words", "me: ***"},
		{`{"user": "me", "client_secret": "s3cret"}`, "me s3cret", "me ***"},
		{"hunter2hunter3", Clean("key hunter2hunter3", 16), "key ***…"},
		{"hunter2hunter3", "…r2hunter3 was wrong", "…*** was wrong"},
		{"hunter2hunter3", "on the hunt, then…", "on the hunt, then…"},
	} {
		if got := NewRedactor([]string{c.secret}).Redact(c.text); got != c.want {
			t.Errorf("secret %q in %q: got %q, want %q", c.secret, c.text, got, c.want)
		}
	}
	if got := NewRedactor([]string{"abcdef", "defghi"}).Redact("abcdefghi"); got != mask {
		t.Errorf("overlapping secrets: %q", got)
	}
	if got := (*Redactor)(nil).Redact("text"); got != "text" {
		t.Errorf("a nil Redactor: %q", got)
	}
}

// BenchmarkCopy runs beside the standard library's way of dropping controls, which does less.
func BenchmarkCopy(b *testing.B) {
	log := bytes.Repeat([]byte("2026/01/02 15:04:05 \x1b[32mINFO\x1b[0m consumer: fetched offset 123456 of partition 7\n"), 100_000)
	b.Run("confrun", func(b *testing.B) {
		b.SetBytes(int64(len(log)))
		for b.Loop() {
			_ = Copy(io.Discard, bytes.NewReader(log))
		}
	})
	b.Run("bytes.Map", func(b *testing.B) {
		b.SetBytes(int64(len(log)))
		for b.Loop() {
			bytes.Map(func(r rune) rune {
				if r != '\n' && unicode.IsControl(r) {
					return -1
				}
				return r
			}, log)
		}
	})
}

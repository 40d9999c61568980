package decode

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

func TestAByteOrderMarkDecidesTheEncodingAndIsDropped(t *testing.T) {
	for name, file := range map[string]string{"UTF-8": "\xef\xbb\xbfé", "UTF-16LE": "\xff\xfe\xe9\x00", "UTF-16BE": "\xfe\xff\x00\xe9"} {
		for _, text := range []io.Reader{Text(strings.NewReader(file)), TextIn(charmap.ISO8859_1, strings.NewReader(file))} {
			if got, err := io.ReadAll(text); err != nil || string(got) != "é" {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestBytesWithNoMarkStayAsTheyAre(t *testing.T) {
	const file = "é\xe9\x00"
	if got, err := io.ReadAll(Text(strings.NewReader(file))); err != nil || string(got) != file {
		t.Errorf("got %q, %v", got, err)
	}
}

package logs

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
)

// ellipsis stands wherever an excerpt cuts a line. A Redactor looks beside it for part of a secret.
const ellipsis = "…"

const (
	tailWindow    = 256 << 10
	tailLineBytes = 400
)

// Clean gives text as Copy would write it, in at most maxBytes. Text that was cut ends in "…".
func Clean(text string, maxBytes int) string {
	var f filter
	var out, in []byte
	for len(text) > 0 && len(out) <= maxBytes {
		n := min(len(text), 4<<10)
		out, in = f.append(out, append(in, text[:n]...), n == len(text))
		text = text[n:]
	}
	if len(out) <= maxBytes {
		return string(out)
	}
	end := maxBytes - len(ellipsis)
	if end < 0 {
		return ""
	}
	return strings.ToValidUTF8(string(out[:end]), "") + ellipsis // the cut may split a character
}

// Tail gives the last lines of a log that are not blank, plain and each bounded, with no final newline.
// It reads only the end of the file, and gives nothing for a file that it cannot read.
func Tail(path string, lines int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	from := max(0, info.Size()-tailWindow)
	var plain bytes.Buffer
	if from > 0 {
		plain.WriteString(ellipsis)
	}
	if Copy(&plain, io.NewSectionReader(file, from, tailWindow)) != nil {
		return ""
	}
	all := strings.Split(plain.String(), "\n")
	var kept []string
	for i := len(all) - 1; i >= 0 && len(kept) < lines; i-- {
		if line := strings.TrimRight(all[i], " \t"); line != "" {
			kept = append(kept, Clean(line, tailLineBytes))
		}
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n")
}

// Package decode turns the bytes of users' files into text.
package decode

import (
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text reads UTF-8, or UTF-16 where a byte order mark says so. The mark is dropped.
func Text(source io.Reader) io.Reader {
	return TextIn(encoding.Nop, source)
}

// TextIn is Text for a format, such as XML, whose files may declare an encoding. A byte order mark overrides it.
func TextIn(declared encoding.Encoding, source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(declared.NewDecoder()))
}

package junittrx

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

const (
	keptEnds = 24 << 10 // of a value's start, and of its end, where Python names an error's place
	maxTag   = 1 << 20  // after its values are clipped
)

// clipper stands before encoding/xml, which holds each text and attribute whole and refuses a file
// for one colour escape. It passes tags on, clips and cleans every value, and drops comments and
// declarations. Whether the file is well-formed is still for the decoder to say.
type clipper struct {
	source *bufio.Reader
	out    bytes.Buffer
	seeker *seek.Seeker // is given every value whole
	err    error
}

func (c *clipper) Read(p []byte) (int, error) {
	for c.out.Len() == 0 && c.err == nil {
		c.err = c.step()
	}
	if c.out.Len() == 0 {
		return 0, c.err
	}
	return c.out.Read(p)
}

// step passes on the text up to the next markup, and that markup.
func (c *clipper) step() error {
	text, err := c.until("<", plainValue)
	if err != nil {
		return err
	}
	c.write(text)
	switch {
	case c.take("![CDATA["):
		text, err = c.until("]]>", plainCDATA)
		c.write(text)
	case c.take("!--"):
		_, err = c.until("-->", plainCDATA)
	case c.take("?"):
		_, err = c.until("?>", plainCDATA)
	case c.take("!"):
		_, err = c.until(">", plainCDATA)
	default:
		err = c.tag()
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (c *clipper) tag() error {
	c.out.WriteByte('<')
	for c.out.Len() < maxTag {
		b, err := c.source.ReadByte()
		if err != nil {
			return err
		}
		c.out.WriteByte(b)
		switch b {
		case '>':
			return nil
		case '"', '\'':
			value, err := c.until(string(b), plainValue)
			if err != nil {
				return err
			}
			c.write(value)
			c.out.WriteByte(b)
		}
	}
	return fmt.Errorf("one of its tags passes the limit of %d MiB", maxTag>>20)
}

func (c *clipper) take(prefix string) bool {
	if ahead, _ := c.source.Peek(len(prefix)); string(ahead) != prefix {
		return false
	}
	_, _ = c.source.Discard(len(prefix))
	return true
}

// until reads past the next end, and gives an excerpt of what came before it, made plain.
func (c *clipper) until(end string, plain func([]byte) []byte) ([]byte, error) {
	value := logs.Ends{Limit: keptEnds}
	c.seeker.Unescape = plain
	defer c.seeker.End()
	for {
		if _, err := c.source.Peek(len(end)); err != nil {
			return nil, err
		}
		window, _ := c.source.Peek(c.source.Buffered())
		text, _, ended := bytes.Cut(window, []byte(end))
		if !ended {
			text = text[:len(text)-len(end)+1] // the rest may be the start of end
		}
		value.Add(text)
		_, _ = c.seeker.Write(text)
		if _, _ = c.source.Discard(len(text)); ended && c.take(end) {
			return plain(value.Raw()), nil
		}
	}
}

// colour matches an escape sequence, also as pytest (#x1B), VSTest (\u001b) and Surefire (&amp#27;) spell it.
var colour = regexp.MustCompile(`(?:\x1b|#x1B|\\u001b|&(?:amp)?#27;)\[[0-9;:?]*[A-Za-z]`)

// colourSigns spare most values the search.
var colourSigns = [][]byte{[]byte("\x1b["), []byte("1B["), []byte("1b["), []byte("27;[")}

func plainValue(value []byte) []byte {
	if bytes.IndexByte(value, '&') >= 0 {
		value = []byte(html.UnescapeString(string(value)))
	}
	return plainCDATA(value)
}

func plainCDATA(value []byte) []byte {
	if slices.ContainsFunc(colourSigns, func(sign []byte) bool { return bytes.Contains(value, sign) }) {
		return colour.ReplaceAll(value, nil)
	}
	return value
}

func (c *clipper) write(value []byte) {
	// This also replaces whatever XML forbids, and writing to a buffer cannot fail.
	_ = xml.EscapeText(&c.out, value)
}

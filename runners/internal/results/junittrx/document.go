package junittrx

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/confrun/confrun/internal/sys/decode"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// document walks an XML file's elements in bounded memory.
type document struct {
	decoder  *xml.Decoder
	encoding string
	depth    int
	seeker   *seek.Seeker // has read as far as the latest tag
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)

func newDocument(file io.Reader, seeker *seek.Seeker) (*document, error) {
	source := bufio.NewReader(file)
	label := "utf-8"
	head, _ := source.Peek(200) // the next read reports any error again
	if declared := declaredEncoding.FindSubmatch(head); declared != nil {
		label = string(declared[1])
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, fmt.Errorf("it declares the unknown encoding %q; have the tool write UTF-8", label)
	}
	text := decode.TextIn(encoding, source)
	clipped := &clipper{source: bufio.NewReaderSize(text, 16<<10), seeker: seeker}
	return &document{decoder: xml.NewDecoder(clipped), encoding: label, seeker: seeker}, nil
}

func (d *document) next() (xml.Token, error) {
	token, err := d.decoder.Token()
	switch token.(type) {
	case xml.StartElement:
		if d.depth++; d.depth > maxDepth {
			return nil, fmt.Errorf("its elements nest past the limit of %d levels", maxDepth)
		}
	case xml.EndElement:
		d.depth--
	}
	return token, err
}

// nextElement passes over all else. At the end of the file its error is io.EOF.
func (d *document) nextElement() (xml.StartElement, error) {
	for {
		token, err := d.next()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, err
		}
	}
}

// children visits each child of the element just opened, up to that element's end. Whatever a visit
// leaves unread of its child is passed over.
func (d *document) children(visit func(xml.StartElement) error) error {
	for depth := d.depth; d.depth >= depth; {
		token, err := d.next()
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && d.depth == depth+1 {
			if err := visit(start); err != nil {
				return err
			}
		}
	}
	return nil
}

// each visits the children that have the given name.
func (d *document) each(name string, visit func(xml.StartElement) error) error {
	return d.children(func(child xml.StartElement) error {
		if child.Name.Local != name {
			return nil
		}
		return visit(child)
	})
}

// skip reads to the end of the element just opened.
func (d *document) skip() error {
	return d.children(func(xml.StartElement) error { return nil })
}

// text reads the element just opened, and gives the start and end of the text within it.
func (d *document) text() (string, error) {
	kept := logs.Ends{Limit: keptEnds}
	for depth := d.depth; d.depth >= depth; {
		token, err := d.next()
		if err != nil {
			return "", err
		}
		if data, ok := token.(xml.CharData); ok {
			kept.Add(data)
		}
	}
	return string(bytes.TrimSpace(kept.Raw())), nil
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

package jvm

import (
	"encoding/binary"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// addFilteredOut reads the compiled tests, since neither tool lists what its filter left out.
func addFilteredOut(a driverkit.Attempt, report *driver.Report) {
	if driverkit.Stopped(*report) || len(driverkit.Unmatched(a.Unit, report.Tests)) == 0 {
		return
	}
	classes, selection := compiledTests(driverkit.Dir(a.Suite)), driverkit.Select(a.Unit)
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		for class, depth := classes[name], 0; !classes[name].isAbstract && class.name != "" && depth < len(classes); class, depth = classes[class.parent], depth+1 {
			for _, method := range class.tests {
				if test := name + "." + method; !selection.Takes(test) {
					report.FilteredOut = append(report.FilteredOut, test)
				}
			}
		}
	}
}

var testClassFile = regexp.MustCompile(`/(?:test-classes|build/classes/\w+/\w*[tT]est\w*)/.*\.class$`)

func compiledTests(dir string) map[string]compiledClass {
	classes := map[string]compiledClass{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error { // what cannot be read suggests nothing
		switch {
		case entry == nil:
		case entry.IsDir() && path != dir && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case testClassFile.MatchString(filepath.ToSlash(path)):
			content, _ := os.ReadFile(path)
			class := readClass(content)
			classes[class.name] = class
		}
		return nil
	})
	return classes
}

type compiledClass struct {
	name, parent string
	isAbstract   bool
	tests        []string // the methods that have an annotation such as @Test or @ParameterizedTest
}

// classFile reads the JVM's format, and gives zeros past the end.
type classFile struct {
	rest []byte
	pool map[int][]byte // the content of each constant
}

func (f *classFile) take(length int) []byte {
	length = min(length, len(f.rest))
	taken := f.rest[:length]
	f.rest = f.rest[length:]
	return taken
}

func number(bytes []byte) int {
	return int(binary.BigEndian.Uint32(append(make([]byte, 4-len(bytes)), bytes...)))
}

func (f *classFile) short() int { return number(f.take(2)) }

func (f *classFile) text() string { return string(f.pool[f.short()]) }

func (f *classFile) className() string {
	constant := &classFile{rest: f.pool[f.short()], pool: f.pool}
	return strings.ReplaceAll(constant.text(), "/", ".")
}

// constantSizes are those of each tag but text, which gives its own.
var constantSizes = map[int]int{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

func readClass(content []byte) (class compiledClass) {
	const textTag, abstractFlag, wideConstant = 1, 0x400, 8
	f := &classFile{rest: content, pool: map[int][]byte{}}
	f.take(8) // the magic number and the version
	for index, count := 1, f.short(); index < count; index++ {
		if tag := number(f.take(1)); tag == textTag {
			f.pool[index] = f.take(f.short())
		} else if f.pool[index] = f.take(constantSizes[tag]); constantSizes[tag] == wideConstant {
			index++
		}
	}
	class.isAbstract = f.short()&abstractFlag != 0
	class.name = f.className()
	class.parent = f.className()
	f.take(2 * f.short()) // its interfaces
	f.annotatedMembers()  // its fields
	class.tests = f.annotatedMembers()
	return class
}

var testAnnotation = regexp.MustCompile(`^L[\w/]*/\w*Test(?:Factory|Template)?;$`)

// annotatedMembers reads a table of fields or methods. It takes any pair of bytes in their annotations for the index of a type.
func (f *classFile) annotatedMembers() (names []string) {
	for range f.short() {
		f.short() // its flags
		name := f.text()
		f.short() // its type
		for range f.short() {
			kind := f.text()
			content := f.take(number(f.take(4)))
			for at := 2; kind == "RuntimeVisibleAnnotations" && at+2 <= len(content); at++ {
				if testAnnotation.Match(f.pool[number(content[at:at+2])]) {
					names = append(names, name)
					break
				}
			}
		}
	}
	return names
}

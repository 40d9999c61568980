package cli

import (
	"io"
	"os"

	"golang.org/x/term"
)

// terminalSize gives nil unless out is a terminal that can be drawn on.
func terminalSize(out io.Writer) func() (width, height int) {
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return func() (int, int) {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width, height
		}
		return 80, 24
	}
}

func wantsColour(out io.Writer) bool { return terminalSize(out) != nil && os.Getenv("NO_COLOR") == "" }

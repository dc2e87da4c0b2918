package expression

import (
	"path"
	"strings"
)

func pathFunctions() []function {
	return []function{
		{signature: "basename(path: string): string", run: ofText(baseName),
			doc: "The last step of a path.", example: `basename('in/a.csv') → "a.csv"`},
		{signature: "dirname(path: string): string", run: ofText(func(p string) string { return path.Dir(path.Clean(p)) }),
			doc: "The path without its last step; `.` if that leaves nothing.", example: `dirname('in/a.csv') → "in"`},
		{signature: "stem(path: string): string", run: ofText(func(p string) string { return strings.TrimSuffix(baseName(p), extension(p)) }),
			doc: "The last step without its extension.", example: `stem('in/a.tar.gz') → "a.tar"`},
		{signature: "extension(path: string): string", run: ofText(extension),
			doc: "From the last dot of the last step. A leading dot starts none.", example: `extension('in/a.tar.gz') → ".gz"`},
	}
}

// baseName is path.Base, but invents no name for a path that has none.
func baseName(p string) string {
	_, name := path.Split(strings.TrimRight(p, "/"))
	return name
}

func extension(p string) string { return path.Ext(strings.TrimLeft(baseName(p), ".")) }

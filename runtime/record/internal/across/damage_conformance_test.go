//go:build conformance

package across

import (
	"testing"

	"github.com/weir/weir/runtime/record/internal/formattest"
)

// The public samples have encodings that weir does not write, and no checksums to stop damage early.
func TestDamagedSamplesGiveRecordsOrErrors(t *testing.T) {
	for _, name := range binaryFormats {
		var files []string
		for _, path := range formattest.Shared(t, name+"/*."+name) {
			files = append(files, formattest.File(t, path))
		}
		requireSoundWhenDamaged(t, name, files, 400*len(files))
	}
}

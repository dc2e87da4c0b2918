// Package peak measures the peak memory of a child process.
package peak

import (
	"os"
	"slices"
	"strings"
)

// UntunedEnviron returns the environment without what would take a Go program off its defaults.
func UntunedEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS"}, name)
	})
}

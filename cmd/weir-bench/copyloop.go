package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

const copyLoopCommand = "copy-loop"

// newCopyLoopCommand makes the baseline of the files workload a process, measured like any other.
func newCopyLoopCommand() *cobra.Command {
	return &cobra.Command{
		Use:    copyLoopCommand + " FROM TO",
		Short:  "Copy each file of a directory with a synced write and a rename",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE:   func(_ *cobra.Command, args []string) error { return copyLoop(args[0], args[1]) },
	}
}

func copyLoop(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(from, entry.Name()))
		if err != nil {
			return err
		}
		target := filepath.Join(to, entry.Name())
		err = writeSynced(target+".tmp", func(file *os.File) error {
			_, err := file.Write(content)
			return err
		})
		if err != nil {
			return err
		}
		if err := os.Rename(target+".tmp", target); err != nil {
			return err
		}
	}
	return nil
}

package inspect

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// Space is the bytes that each part of a data directory takes on its disk.
type Space struct {
	// Queues is the pages, small content and state.
	Queues  int64 `json:"queues"`
	Content int64 `json:"content"`
	// Replay is content whose FlowFiles have gone.
	Replay     int64 `json:"replay"`
	Provenance int64 `json:"provenance"`
	Revisions  int64 `json:"revisions"`
	// Reserve is given up when the disk is full.
	Reserve int64 `json:"reserve"`
	Other   int64 `json:"other"`
	Total   int64 `json:"total"`
}

// measure also returns the size of each content segment, by its number.
func measure(dir string) (space Space, segments map[uint64]int64, err error) {
	segments = map[uint64]int64{}
	parts := map[string]*int64{
		"flowfile": &space.Queues, "content": &space.Content, "provenance": &space.Provenance, "raft": &space.Revisions, "ballast": &space.Reserve,
	}
	files := os.DirFS(dir)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "lost+found" { // of a disk that the directory has to itself
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		top, rest, _ := strings.Cut(name, "/")
		part, size := parts[top], allocated(info)
		switch {
		case part == nil:
			part = &space.Other
		case path.Ext(name) == ".released":
			part = &space.Replay
		case part == &space.Content:
			if number, err := strconv.ParseUint(strings.TrimSuffix(rest, path.Ext(rest)), 10, 64); err == nil {
				segments[number] += size
			}
		}
		*part += size
		space.Total += size
		return nil
	})
	return space, segments, err
}

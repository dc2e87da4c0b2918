//go:build !unix

package inspect

import "io/fs"

func allocated(info fs.FileInfo) int64 { return info.Size() }

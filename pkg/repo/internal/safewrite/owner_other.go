//go:build !unix

package safewrite

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a new file inherits its rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}

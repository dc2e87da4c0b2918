// Package file holds the processors that read and write local files: get_file and put_file.
package file

package repo

import (
	"errors"
	"io"
	"os"
	"slices"
)

// ErrTooLarge says that the input exceeds ReadOptions.MaxBytes.
var ErrTooLarge = errors.New("the input is larger than the limit")

func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := readAll(file, limit)
	return data, errors.Join(err, file.Close())
}

// readAll gathers chunks, so that refusing an endless stream takes no more memory than the limit.
func readAll(from io.Reader, limit int64) ([]byte, error) {
	size := int64(64 << 10)
	if file, ok := from.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > limit {
				return nil, ErrTooLarge
			}
			size = info.Size() + 1
		}
	}
	var chunks [][]byte
	for ; ; size = min(2*size, 4<<20) {
		chunk := make([]byte, size)
		count, err := io.ReadFull(from, chunk)
		limit -= int64(count)
		chunks = append(chunks, chunk[:count])
		switch {
		case limit < 0:
			return nil, ErrTooLarge
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case len(chunks) == 1:
			return chunks[0], nil
		default:
			return slices.Concat(chunks...), nil
		}
	}
}

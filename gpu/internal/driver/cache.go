package driver

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	// maxCached is how many kernels the cache keeps; the oldest go first.
	maxCached   = 1024
	cacheSuffix = ".ddt-kernel"
)

// A diskCache is a directory of compiled kernels, or "" for none. Each file is the
// SHA-256 of the code and then the code, so one that is damaged or still being
// written is a miss. A cache that cannot be used costs only time.
type diskCache string

func userCache() diskCache {
	switch dir := os.Getenv("DDT_GPU_CACHE"); dir {
	case "off":
		return ""
	case "":
		root, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		return diskCache(filepath.Join(root, "ddt", "gpu"))
	default:
		return diskCache(dir)
	}
}

// get returns the code that is stored under key, or else compiles and stores it.
func (c diskCache) get(key string, compile func() ([]byte, error)) ([]byte, error) {
	if c == "" {
		return compile()
	}
	path := filepath.Join(string(c), fmt.Sprintf("%x%s", sha256.Sum256([]byte(key)), cacheSuffix))
	if file, err := os.ReadFile(path); err == nil && len(file) > sha256.Size {
		if sum := sha256.Sum256(file[sha256.Size:]); bytes.HasPrefix(file, sum[:]) {
			return file[sha256.Size:], nil
		}
	}
	code, err := compile()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(code)
	if errors.Join(os.MkdirAll(string(c), 0o700), os.WriteFile(path, slices.Concat(sum[:], code), 0o600)) == nil {
		c.trim()
	}
	return code, nil
}

func (c diskCache) trim() {
	entries, _ := os.ReadDir(string(c))
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == cacheSuffix {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), maxCached):] {
		_ = os.Remove(filepath.Join(string(c), old.Name()))
	}
}

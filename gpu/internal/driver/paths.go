package driver

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// toolkitDirs are where a toolkit or a conda environment keeps its libraries.
var toolkitDirs = []string{"lib64", "lib", "bin", "bin/x64", "Library/bin"}

// wheelDirs are where NVIDIA's wheels keep theirs, below the prefix of a Python.
var wheelDirs = []string{"lib*/python3*/*-packages/nvidia/*/lib", "Lib/site-packages/nvidia/*/bin", "Lib/site-packages/nvidia/*/bin/*"}

// rocmPaths lists where to look for a library of ROCm. A bare name is left to the system's loader.
func rocmPaths(library string) []string {
	names := []string{library + ".so.7", library + ".so.6"}
	return slices.Concat(find(names, toolkitDirs, os.Getenv("ROCM_PATH")), names, find(names, toolkitDirs, "/opt/rocm"))
}

// nvrtcPaths lists where to look for NVRTC, up to a major version.
func nvrtcPaths(major int) []string {
	pattern := "libnvrtc.so.%d"
	if runtime.GOOS == "windows" {
		pattern = "nvrtc64_%d0_0.dll"
	}
	var names []string
	for ; major >= oldestCUDA; major-- {
		names = append(names, fmt.Sprintf(pattern, major))
	}
	return slices.Concat(
		find(names, toolkitDirs, os.Getenv("CUDA_PATH"), os.Getenv("CUDA_HOME"), os.Getenv("CONDA_PREFIX")),
		names,
		find(names, []string{"cuda/lib64", "cuda-*/lib64"}, "/usr/local"),
		find(names, wheelDirs, pythonPrefixes()...),
	)
}

// pythonPrefixes lists where pip installs to, without starting a Python.
func pythonPrefixes() []string {
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	if python, err := exec.LookPath("python3"); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(python)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	return append(prefixes, "/usr/local")
}

// find returns the files of the given names in the directories that match a pattern
// below one of the roots. An empty root is passed over.
func find(names, patterns []string, roots ...string) (paths []string) {
	for _, root := range roots {
		absolute, err := filepath.Abs(root)
		if root == "" || err != nil {
			continue
		}
		for _, name := range names {
			for _, pattern := range patterns {
				matches, _ := fs.Glob(os.DirFS(absolute), pattern+"/"+name) // It fails only on a bad pattern.
				for _, match := range matches {
					paths = append(paths, filepath.Join(absolute, match))
				}
			}
		}
	}
	return paths
}

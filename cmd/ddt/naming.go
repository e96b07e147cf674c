package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/format"
)

var (
	// rawEndings promise no format.
	rawEndings = []string{".raw", ".bin", ".dat", ".data", ".pcm"}
	// arrayEndings are those of formats that describe their arrays.
	arrayEndings = strings.Fields(".npy .npz .safetensors .h5 .hdf5 .hdf .nc .fits .mat .nii .nrrd .gguf .pt .pth")
)

// ending returns the extension of an output's name in lower case. A stream's name says
// nothing of what goes through it, and the dot of a hidden file begins no extension.
func ending(path string) string {
	if isStream(path) {
		return ""
	}
	return strings.ToLower(filepath.Ext(strings.TrimLeft(filepath.Base(path), ".")))
}

// checkRawName refuses a name that does not ask for the raw bytes that the output would get.
func checkRawName(path string) error {
	if e := ending(path); e != "" && !slices.Contains(rawEndings, e) {
		return fmt.Errorf("%s: ddt writes no format that ends in %s; name it .npy, .npz, .safetensors, .csv or .raw, "+
			"or give --format", path, e)
	}
	return nil
}

// checkPackedName refuses the name of an array file for packed bytes, which have no header.
func checkPackedName(path string) error {
	if slices.Contains(arrayEndings, ending(path)) {
		return fmt.Errorf("%s: pack writes raw bytes, and this name is for %s; choose another, or use ddt slice",
			path, format.Promised(path))
	}
	return nil
}

// checkPictureName refuses the name of another format than a picture's.
func checkPictureName(path string, actual format.Format) error {
	if promised := format.Promised(ending(path)); promised != format.Raw && promised != actual {
		return fmt.Errorf("%s would hold %s, and its name says that it is %s", path, actual, promised)
	}
	return nil
}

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

// ending returns the extension of the output's name in lower case. A stream's name says
// nothing of what goes through it, and the dot of a hidden file begins no extension.
func (out output) ending() string {
	if out.stream != nil {
		return ""
	}
	return strings.ToLower(filepath.Ext(strings.TrimLeft(filepath.Base(out.path), ".")))
}

// checkRawName refuses a name that does not ask for the raw bytes that the output would get.
func (out output) checkRawName() error {
	if ending := out.ending(); ending != "" && !slices.Contains(rawEndings, ending) {
		return fmt.Errorf("%s: ddt writes no format that ends in %s; name it .npy, .npz, .safetensors, .csv or .raw, "+
			"or give --format", out.path, ending)
	}
	return nil
}

// checkPackedName refuses the name of an array file for packed bytes, which have no header.
func (out output) checkPackedName() error {
	if slices.Contains(arrayEndings, out.ending()) {
		return fmt.Errorf("%s: pack writes raw bytes, and this name is for %s; choose another, or use ddt slice",
			out.path, format.Promised(out.path))
	}
	return nil
}

// checkPictureName refuses the name of another format than a picture's.
func (out output) checkPictureName(actual format.Format) error {
	if promised := format.Promised(out.ending()); promised != format.Raw && promised != actual {
		return fmt.Errorf("%s would hold %s, and its name says that it is %s", out.path, actual, promised)
	}
	return nil
}

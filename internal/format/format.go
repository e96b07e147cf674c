// Package format names the formats of files, and says what one that holds arrays must provide.
// Each of those is a package below this one, and package store lists them.
package format

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A Format is a kind of file, in words that fit "it is …".
type Format string

// The formats that the command reads or writes. Raw is any that is not known.
const (
	Raw         Format = "raw bytes"
	NPY         Format = "a .npy file"
	NPZ         Format = "an .npz archive"
	Safetensors Format = "a safetensors file"
	Sharded     Format = "a sharded model"
	CSV         Format = "CSV"
	PNG         Format = "a PNG image"
	SVG         Format = "an SVG drawing"
	Zip         Format = "a zip archive"
	LFSPointer  Format = "a Git LFS pointer"
	text        Format = "text"
)

// HeadSize is as many bytes as [Of] looks at.
const HeadSize = 512

// NPYMagic begins a .npy file.
const NPYMagic = "\x93NUMPY"

// known lists the bytes that a format has at an offset, and the endings of its names.
var known = []struct {
	format  Format
	offset  int
	magic   string
	endings string
}{
	{NPY, 0, NPYMagic, ".npy"},
	{NPZ, 0, "", ".npz"},
	{Safetensors, 0, "", ".safetensors"},
	{LFSPointer, 0, "version https://git-lfs", ""},
	{CSV, 0, "", ".csv"},
	{text, 0, "", ".txt .tsv .json .xml .html .yaml"},
	{SVG, 0, "", ".svg"},
	{Zip, 0, "PK\x03\x04", ".zip"},
	{Zip, 0, "PK\x05\x06", ""},
	{"compressed with gzip", 0, "\x1f\x8b\x08", ".gz .tgz"},
	{"compressed with bzip2", 4, "1AY&SY", ".bz2"},
	{"compressed with xz", 0, "\xfd7zXZ\x00", ".xz"},
	{"compressed with zstd", 0, "\x28\xb5\x2f\xfd", ".zst"},
	{"a tar archive", 257, "ustar", ".tar"},
	{"an HDF5 file", 0, "\x89HDF\r\n\x1a\n", ".h5 .hdf5 .hdf"},
	{"a NetCDF file", 0, "CDF\x01", ".nc"},
	{"a NetCDF file", 0, "CDF\x02", ""},
	{"a NetCDF file", 0, "CDF\x05", ""},
	{"a FITS file", 0, "SIMPLE  =", ".fits .fit"},
	{"a MATLAB file", 0, "MATLAB ", ".mat"},
	{"a NIfTI file", 344, "n+1\x00", ".nii"},
	{"a NRRD file", 0, "NRRD000", ".nrrd"},
	{"a DICOM file", 128, "DICM", ".dcm"},
	{"a VTK file", 0, "# vtk DataFile", ".vtk"},
	{"a Parquet file", 0, "PAR1", ".parquet"},
	{"an Arrow file", 0, "ARROW1", ".arrow .feather"},
	{"a GGUF file", 0, "GGUF", ".gguf"},
	{"a Python pickle", 0, "\x80\x04\x95", ".pkl .pickle"},
	{"a Python pickle", 0, "\x80\x05\x95", ""},
	{"a PyTorch file", 0, "", ".pt .pth"},
	{"a spreadsheet", 0, "", ".xlsx .xls .ods"},
	{"a PDF document", 0, "%PDF-", ".pdf"},
	{PNG, 0, "\x89PNG\r\n\x1a\n", ".png"},
	{"a JPEG image", 0, "\xff\xd8\xff", ".jpg .jpeg"},
	{"a TIFF image", 0, "II*\x00", ".tif .tiff"},
	{"a TIFF image", 0, "MM\x00*", ""},
	{"a GIF image", 0, "GIF8", ".gif"},
	{"an image", 0, "", ".bmp .webp .pgm .ppm"},
	{"a WAV file", 8, "WAVE", ".wav"},
	{"a FLAC file", 0, "fLaC", ".flac"},
}

// Of recognises a file by its magic number. The archives have none, and are left to their [Driver].
func Of(head []byte) Format {
	for _, k := range known {
		if k.magic != "" && len(head) > k.offset && bytes.HasPrefix(head[k.offset:], []byte(k.magic)) {
			return k.format
		}
	}
	if isText(head) {
		return text
	}
	return Raw
}

// isText wants lines of printing characters, which numbers in binary seldom are.
func isText(head []byte) bool {
	// The last character may be cut.
	lines := head[:bytes.LastIndexByte(head, '\n')+1]
	isBinary := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	return len(bytes.TrimSpace(lines)) > 0 && !bytes.ContainsRune(lines, unicode.ReplacementChar) && !bytes.ContainsFunc(head, isBinary)
}

// Promised returns the format that a file's name leads one to expect.
func Promised(path string) Format {
	ending := strings.ToLower(filepath.Ext(path))
	for _, k := range known {
		if slices.Contains(strings.Fields(k.endings), ending) {
			return k.format
		}
	}
	return Raw
}

// HoldsArrays is true of the formats whose arrays the command reads.
func (f Format) HoldsArrays() bool { return f == NPY || f.IsArchive() }

// HasHeader is true of the formats whose files begin with a header, and go on with arrays.
func (f Format) HasHeader() bool { return f.HoldsArrays() && f != Sharded }

// IsArchive is true of the formats whose arrays have names.
func (f Format) IsArchive() bool { return f == NPZ || f == Safetensors || f == Sharded }

// HoldsMetadata is true of the formats that keep text beside their arrays.
func (f Format) HoldsMetadata() bool { return f == Safetensors || f == Sharded }

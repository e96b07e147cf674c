package quant

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Config is what the config.json beside a model says of quantisation.
type Config struct {
	// Path is empty unless the file declares quantisation.
	Path string

	block [2]int
	err   error // matters only to a weight that has scales by block
}

// DefaultConfig is for a model without a config.json.
func DefaultConfig() Config { return Config{block: [2]int{128, 128}} }

// A modelConfig has the keys of Transformers and of compressed-tensors.
type modelConfig struct {
	Quantization *declaration `json:"quantization_config"`
	Compression  *declaration `json:"compression_config"`
	Text         *modelConfig `json:"text_config"`
}

type declaration struct {
	Block  []int `json:"weight_block_size"`
	Groups map[string]struct {
		Weights struct {
			Block []int `json:"block_structure"`
		} `json:"weights"`
	} `json:"config_groups"`
}

// notJSON matches the numbers that Python writes and JSON lacks.
var notJSON = regexp.MustCompile(`\b(Infinity|NaN)\b`)

// ReadConfig reads the config.json of a folder, if it has one.
func ReadConfig(dir string) Config {
	c, path := DefaultConfig(), filepath.Join(dir, "config.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if bytes.Contains(text, []byte(`"quantization_config"`)) {
		c.Path = path // even if the rest cannot be read
	}
	var model modelConfig
	if err == nil {
		err = json.Unmarshal(notJSON.ReplaceAll(text, []byte("0")), &model)
	}
	if err == nil {
		c.Path = ""
		if d := model.declaration(); d != nil {
			c.Path, err = path, d.readBlock(&c.block)
		}
	}
	if err != nil {
		c.err = fmt.Errorf("%s: %w", path, err)
	}
	return c
}

func (m *modelConfig) declaration() *declaration {
	if m == nil {
		return nil
	}
	return cmp.Or(m.Quantization, m.Compression, m.Text.declaration())
}

func (d *declaration) readBlock(block *[2]int) error {
	stated := [][]int{d.Block}
	for _, group := range d.Groups {
		stated = append(stated, group.Weights.Block)
	}
	found := false
	for _, sizes := range stated {
		switch {
		case sizes == nil:
		case len(sizes) != len(block) || min(sizes[0], sizes[1]) < 1:
			return fmt.Errorf("a block of %d is not two positive sizes", sizes)
		case found && [2]int(sizes) != *block:
			return fmt.Errorf("it has blocks of both %d and %d", *block, sizes)
		default:
			*block, found = [2]int(sizes), true
		}
	}
	return nil
}

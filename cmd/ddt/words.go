package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/ddt/ddt/internal/format"
)

// byteCount gives n exactly, and a large one also in round figures.
func byteCount[N int | int64](n N) string {
	value, unit := float64(n), ""
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"} {
		if math.Abs(value) < 1024 {
			break
		}
		value, unit = value/1024, next
	}
	if unit == "" {
		return format.Plural(n, "byte")
	}
	return fmt.Sprintf("%d bytes (%.4g %s)", n, value, unit)
}

func afterColon(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return ": " + strings.Join(list, ", ")
}

// shorten leaves out the middle of a text of more than limit characters.
func shorten(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit*2/3]) + " … " + string(runes[len(runes)-limit/3:])
}

// wrap breaks a paragraph into lines, all indented but the first.
func wrap(paragraph string) string {
	const width = 80
	words := strings.Fields(paragraph)
	text, line := "", words[0]
	for _, word := range words[1:] {
		if len(line)+1+len(word) > width {
			text, line = text+line+"\n", " "
		}
		line += " " + word
	}
	return text + line + "\n"
}

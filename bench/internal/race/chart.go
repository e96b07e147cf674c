package race

import (
	"errors"
	"fmt"
	"html"
	"math"
	"strings"
)

// The chart has no background, so its colours are mid-tones that stand out from
// white and from near black alike.
const ink = "#768390"

var sideColours = []string{"#2f81f7", "#db7b12"}

// The chart's geometry, in pixels.
const (
	chartWidth  = 860
	labelWidth  = 112
	panelGap    = 28
	valueWidth  = 34 // kept free at the end of a panel for the longest bar's figure
	plotTop     = 104
	lineHeight  = 26
	barHeight   = 9
	footerSpace = 52
)

type canvas struct{ strings.Builder }

func (c *canvas) text(x, y float64, attributes, text string) {
	fmt.Fprintf(&c.Builder, `<text x="%.1f" y="%.1f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(text))
}

func (c *canvas) box(x, y, width, height float64, colour string, opacity float64) {
	fmt.Fprintf(&c.Builder, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s" opacity="%g"/>`+"\n", x, y, width, height, colour, opacity)
}

// Chart draws a panel of bars for each ratio that has values, as SVG.
func (t *Table) Chart(title, footer string, ratios ...Column) (string, error) {
	ratios = t.filled(ratios)
	if len(ratios) == 0 {
		return "", errors.New("there is no ratio to chart: no peer ran")
	}
	bottom := float64(plotTop + len(t.Lines)*lineHeight)
	var c canvas
	fmt.Fprintf(&c.Builder, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]g" viewBox="0 0 %[1]d %[2]g" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="13" fill="%[3]s">`+"\n<title>%[4]s</title>\n",
		chartWidth, bottom+footerSpace, ink, html.EscapeString(title))
	c.text(8, 26, `font-size="18" font-weight="bold"`, title)
	for i, side := range t.Sides {
		x := float64(chartWidth - 80*(len(t.Sides)-i))
		c.box(x, 15, 12, 12, sideColours[i], 1)
		c.text(x+17, 26, "", side)
	}
	for i, line := range t.Lines {
		y := float64(plotTop + i*lineHeight)
		if i%2 == 0 {
			c.box(0, y, chartWidth, lineHeight, ink, 0.08)
		}
		c.text(8, y+lineHeight/2+4.5, "", line.Name)
	}
	width := float64(chartWidth-labelWidth) / float64(len(ratios))
	lo, hi := t.doublings(ratios)
	for i, ratio := range ratios {
		t.panel(&c, ratio, lo, hi, labelWidth+float64(i)*width, width-panelGap, bottom)
	}
	c.text(8, bottom+42, `font-size="11"`, footer)
	return c.String() + "</svg>\n", nil
}

// doublings returns the range of log2 that holds all ratios, so that the panels
// share one scale.
func (t *Table) doublings(ratios []Column) (lo, hi float64) {
	lo, hi = 0, 1
	for _, ratio := range ratios {
		for _, s := range t.samples(ratio) {
			lo, hi = min(lo, math.Log2(s.value)), max(hi, math.Log2(s.value))
		}
	}
	return lo, hi
}

// panel draws bars that grow from 1×, on a scale of doublings.
func (t *Table) panel(c *canvas, ratio Column, lo, hi, left, width, bottom float64) {
	x := func(v float64) float64 { return left + (math.Log2(v)-lo)/(hi-lo)*(width-valueWidth) }

	c.text(left, 68, `font-size="14" font-weight="bold"`, ratio.Title)
	c.text(left, 88, "", "geometric mean "+figure(geometricMean(t.samples(ratio)))+"×")
	for power := math.Ceil(lo); power <= hi; power++ {
		tick, opacity := math.Exp2(power), 0.25
		if power == 0 {
			opacity = 1
		}
		c.box(x(tick)-0.5, plotTop, 1, bottom-plotTop+4, ink, opacity)
		label := fmt.Sprintf("%g×", tick)
		if power < 0 {
			label = fmt.Sprintf("1/%g", 1/tick)
		}
		c.text(x(tick), bottom+18, `font-size="10" text-anchor="middle"`, label)
	}
	for i, line := range t.Lines {
		y := float64(plotTop+i*lineHeight) + float64(lineHeight-len(line.Results)*(barHeight+2)+2)/2
		for side, r := range line.Results {
			if v := ratio.value(r); !math.IsNaN(v) {
				from, to := min(x(1), x(v)), max(x(1), x(v))
				c.box(from, y, max(to-from, 1), barHeight, sideColours[side], 1)
				c.text(to+4, y+barHeight-0.5, `font-size="10"`, figure(v))
			}
			y += barHeight + 2
		}
	}
}

package ddt_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
)

// The golden files are what users have stored. They are never written again.
func TestGoldenDescriptions(t *testing.T) {
	for name, text := range everyConstructor {
		golden := check.Must(os.ReadFile(filepath.Join("testdata", "format1", name+".bin")))(t)
		check.Equal(t, name, check.Must(ddt.Decode(golden))(t).String(), text)
		check.Bytes(t, name, check.Must(check.Parse(t, text).MarshalBinary())(t), golden)
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	for _, text := range everyConstructor {
		data := check.Must(check.Parse(t, text).MarshalBinary())(t)
		body := data[:len(data)-4]
		for n := range data {
			check.Error(t, check.ErrOf(ddt.Decode(data[:n])), ddt.ErrSyntax)
			if n < len(body) {
				check.Error(t, check.ErrOf(ddt.Decode(check.Sealed(body[:n]))), ddt.ErrSyntax)
			}
			for bit := range 8 {
				damaged := bytes.Clone(data)
				damaged[n] ^= 1 << bit
				check.Error(t, check.ErrOf(ddt.Decode(damaged)), ddt.ErrSyntax)
			}
		}
	}
}

func TestTypeAsField(t *testing.T) {
	type message struct{ Layout, Element, Absent *ddt.Type }
	sent := message{Layout: check.Parse(t, everyConstructor["shared"]), Element: ddt.Float32}
	var fromJSON, fromGob message
	var wire bytes.Buffer
	text := check.Must(json.Marshal(sent))(t)
	check.Equal(t, "JSON", string(text), `{"Layout":"`+everyConstructor["shared"]+`","Element":"float32","Absent":null}`)
	check.OK(t, json.Unmarshal(text, &fromJSON))
	check.OK(t, gob.NewEncoder(&wire).Encode(sent))
	check.OK(t, gob.NewDecoder(&wire).Decode(&fromGob))
	for _, got := range []message{fromJSON, fromGob} {
		check.Equal(t, "layout", got.Layout.String(), sent.Layout.String())
		check.Equal(t, "absent", got.Absent, nil)
		check.Equal(t, "element", got.Element.Elements()[ddt.Float32], 1)
		askEverything(t, got.Layout)
		askEverything(t, ddt.ValueIndex(got.Element, ddt.Int32))
	}

	check.Error(t, json.Unmarshal([]byte(`{"Layout":"flaot"}`), new(message)), ddt.ErrSyntax, "column 1")
	check.Error(t, check.ErrOf(json.Marshal(message{Layout: ddt.Dup(nil)})), ddt.ErrInvalid)
	check.Error(t, json.Unmarshal([]byte(`{"Element":"int8"}`), &sent), ddt.ErrInvalid, "immutable")
	check.Equal(t, "the shared element", ddt.Float32.Size(), 4)
}

// FuzzDecode mutates the body and makes the checksum right, to reach the decoder.
func FuzzDecode(f *testing.F) {
	for _, text := range everyConstructor {
		data := check.Must(check.Parse(f, text).MarshalBinary())(f)
		f.Add(data[:len(data)-4])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		typ, err := ddt.Decode(check.Sealed(body))
		checkRead(t, typ, err)
	})
}

package main

import (
	"encoding/hex"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/cpu"
	"golang.org/x/text/encoding/unicode"

	"github.com/ddt/ddt"
)

var update = flag.Bool("update", false, "rewrite the expected output of the scripts, and the picture in docs")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ddt": main}) }

// needSubprocess skips under an emulator, which cannot start a copy of the test.
func needSubprocess(t *testing.T) {
	t.Helper()
	if testing.Short() && exec.Command("ddt", "--version").Run() != nil {
		t.Skip("this machine cannot run the command")
	}
}

func TestScripts(t *testing.T) {
	needSubprocess(t)
	testscript.Run(t, testscript.Params{
		Dir:             "testdata/script",
		UpdateScripts:   *update,
		ContinueOnError: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DDT_CPU", "portable")
			return nil
		},
		Condition: func(name string) (bool, error) {
			return map[string]bool{"64-bit": strconv.IntSize == 64, "little-endian": !cpu.IsBigEndian}[name], nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// put FILE TEXT writes a file without a line end.
			"put": func(ts *testscript.TestScript, _ bool, args []string) { put(ts, args[0], []byte(args[1])) },
			// puthex FILE HEX writes any bytes.
			"puthex": func(ts *testscript.TestScript, _ bool, args []string) {
				data, err := hex.DecodeString(args[1])
				ts.Check(err)
				put(ts, args[0], data)
			},
			// putnpy FILE DESCR SHAPE DATA writes a .npy file whose data begins at byte 128.
			"putnpy": func(ts *testscript.TestScript, _ bool, args []string) {
				put(ts, args[0], npyFile(args[1], args[2], []byte(args[3])))
			},
			// holds FILE TEXT checks all of a file.
			"holds": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := ts.ReadFile(args[0]); got != args[1] {
					ts.Fatalf("%s holds %q, want %q", args[0], got, args[1])
				}
			},
			// refuses TEXT ARGS... runs ddt, which must fail with one line that holds TEXT.
			"refuses": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec("ddt", args[1:]...)
				message := ts.ReadFile("stderr")
				if err == nil || !strings.Contains(message, args[0]) || strings.Count(message, "\n") != 1 || ts.ReadFile("stdout") != "" {
					ts.Fatalf("got %v and %q, want a failure with one line that holds %q", err, message, args[0])
				}
			},
			// unnamed prints the last output without the names of kernels, which may change.
			"unnamed": func(ts *testscript.TestScript, _ bool, _ []string) {
				text := regexp.MustCompile(`(?m)  \(.*\)(",?)?$`).ReplaceAllString(ts.ReadFile("stdout"), "$1")
				_, err := io.WriteString(ts.Stdout(), text)
				ts.Check(err)
			},
			// resave FILE writes FILE.le, FILE.be and FILE.bin: UTF-16 with CRLF, and a binary description.
			"resave": resave,
		},
	})
}

func npyFile(descr, shape string, data []byte) []byte {
	if !strings.HasPrefix(descr, "[") {
		descr = strconv.Quote(descr)
	}
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': (%s), }", descr, shape)
	return fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n%s", header, data)
}

func put(ts *testscript.TestScript, name string, data []byte) {
	ts.Check(os.WriteFile(ts.MkAbs(name), data, 0o666))
}

func resave(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	for suffix, order := range map[string]unicode.Endianness{".le": unicode.LittleEndian, ".be": unicode.BigEndian} {
		data, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		ts.Check(err)
		put(ts, args[0]+suffix, []byte(data))
	}
	t, err := ddt.Parse(text)
	ts.Check(err)
	data, err := t.MarshalBinary()
	ts.Check(err)
	put(ts, args[0]+".bin", data)
}

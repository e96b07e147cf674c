package driver_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddt/ddt/gpu/internal/driver"
	"github.com/ddt/ddt/gpu/internal/gputest"
)

func TestRealHIPRuntimeHasEverySymbol(t *testing.T) {
	t.Setenv("ROCM_PATH", gputest.Tool(t, "hip"))
	if _, err := driver.HIP(); err != nil && !errors.Is(err, driver.ErrNoDevice) {
		t.Error(err)
	}
}

func TestMissingLibrary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.so")
	for _, list := range []func(...string) ([]driver.Device, error){driver.CUDA, driver.HIP} {
		_, err := list(path)
		if !errors.Is(err, driver.ErrNoLibrary) || driver.Supported() == nil && !strings.Contains(err.Error(), path) {
			t.Errorf("got %v", err)
		}
	}
}

func TestDriverWithoutDeviceOrSymbols(t *testing.T) {
	library := gputest.Mock(t, "cuda")
	if _, err := driver.HIP(library); !errors.Is(err, driver.ErrNoLibrary) || !strings.Contains(err.Error(), "hipInit") {
		t.Errorf("the wrong library gives %v", err)
	}
	t.Setenv("DDT_MOCK_FAIL", "init")
	if _, err := driver.CUDA(library); !errors.Is(err, driver.ErrNoDevice) {
		t.Errorf("no device gives %v", err)
	}
}

package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// smallDisk gives a folder on a real file system of 4 MiB. It is mounted in a namespace of its own,
// which goes with the process that holds it.
func smallDisk(t *testing.T) string {
	t.Helper()
	dir, log := t.TempDir(), another(t, "")
	holder := exec.CommandContext(t.Context(), "sh", "-c", `mount -t tmpfs -o size=4m small "$0" && echo 1 || echo 0; exec sleep 600`, dir)
	holder.Stdout = log.Output
	holder.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := holder.Start(); err != nil {
		testenv.Missing(t, "user namespaces")
	}
	t.Cleanup(func() { _ = holder.Wait() })
	if printed(t, log) == 0 {
		testenv.Missing(t, "the right to mount in a user namespace")
	}
	return filepath.Join("/proc", strconv.Itoa(holder.Process.Pid), "root", dir)
}

func TestAFullDiskIsReported(t *testing.T) {
	for name, text := range map[string]string{"and the child exits 0": "yes; exit 0", "and the child stays": "yes; sleep 600"} {
		t.Run(name, func(t *testing.T) {
			spec := script(t, text)
			log, err := os.Create(filepath.Join(smallDisk(t), "log"))
			if err != nil {
				t.Fatal(err)
			}
			defer log.Close()
			spec.Output, spec.LogLimit, spec.Budget = log, 1<<30, time.Minute
			if got := run(t, spec); !got.DiskFull || got.TimedOut {
				t.Errorf("got %+v", got)
			}
		})
	}
}

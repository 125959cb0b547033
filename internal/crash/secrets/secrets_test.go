package secrets

import (
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

func TestNames(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "HF_TOKEN AWS_SECRET_ACCESS_KEY NGC_API_KEY db_password GITHUB_PAT WANDB_APIKEY SENTRY_DSN NCCL_AUTH",
		false: "PATH LD_LIBRARY_PATH TOKENIZERS_PARALLELISM XAUTHORITY SSH_AUTH_SOCK KEYBOARD CUDA_CACHE_PATH",
	} {
		for name := range strings.FieldsSeq(names) {
			testkit.Equal(t, name, IsSecret(name), want)
		}
	}
}

#include "base/secrets.h"

#include "support/testing.h"

namespace stoker {
namespace {

using Command = std::vector<std::string>;

TEST_CASE("secrets: values that are named or shaped like one are hidden") {
  CHECK(without_secrets({"env", "WANDB_API_KEY=a", "train", "--hub-token", "b c", "--password=d",
                         "db.secret=e", "https://me:f@host/x?sig=g", "hf_0123456789abcdefghij"}) ==
        Command{"env", "WANDB_API_KEY=***", "train", "--hub-token", "***", "--password=***",
                "db.secret=***", "https://***@host/x?***", "***"});
  CHECK(without_secrets({"sh", "-c", "HF_TOKEN=a train --token b --lr 1"}).back() ==
        "HF_TOKEN=*** train --token *** --lr 1");
}

TEST_CASE("secrets: ordinary flags stay") {
  const Command plain{"--tokenizer", "gpt2", "--max-tokens=5", "--use-auth", "--lr", "a  b", ""};
  CHECK(without_secrets(plain) == plain);
}

}  // namespace
}  // namespace stoker

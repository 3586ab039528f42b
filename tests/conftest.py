import os
import string

import pytest

from konkyo import read_sheet
from konkyo._demo import demo_sheet

# Tests run many small operations, often side by side, and more threads only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The commands follow the locale, and the tests read their English.
os.environ["KONKYO_LANGUAGE"] = "en"


@pytest.fixture(scope="session")
def demo_answers():
    return list(read_sheet(demo_sheet()))


TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def save_character_tokenizer(folder, answers):
    """Returns the size of its vocabulary."""
    import transformers
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

    characters = sorted({char for answer in answers for char in answer.text} | set(string.printable))
    vocabulary = {token: index for index, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *characters])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Split(Regex("."), "isolated")]
    )
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]", cls_token="[CLS]", sep_token="[SEP]"
    ).save_pretrained(folder)
    return len(vocabulary)


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory, demo_answers):
    """A real, tiny BERT with random weights and a vocabulary of single characters."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    size = save_character_tokenizer(folder, demo_answers)
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=size, max_position_embeddings=132, initializer_range=0.1, **TINY)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def reader_folder(tmp_path_factory, demo_answers):
    """The same for the reader: a tiny DeBERTa-v3, with its labels in another order than the default one's."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("reader")
    size = save_character_tokenizer(folder, demo_answers)
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=size, relative_attention=True, share_att_key=True, position_biased_input=False, position_buckets=16,
        norm_rel_ebd="layer_norm", pos_att_type=["p2c", "c2p"], pooler_hidden_size=32, initializer_range=0.2,
        id2label=dict(enumerate(["contradiction", "entailment", "neutral"])), **TINY,
    )  # fmt: skip
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """The reader must not find the user's readings, nor leave its own among them; nor may a test reach their server."""
    for name in [name for name in os.environ if name.startswith("KONKYO_LLM_")]:
        del os.environ[name]
    os.environ["KONKYO_CACHE"] = str(tmp_path_factory.mktemp("cache"))

"""A real network that is small enough for any test."""


def save_tiny_model(folder):
    """Write a Llama of random weights that reads words."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel(unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    text = "red green blue good bad design beam " + " ".join(map(str, range(40)))
    words.train_from_iterator([text], trainers.WordLevelTrainer(special_tokens=["?", "</s>"], show_progress=False))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="</s>", pad_token="</s>")
    tokenizer.chat_template = "{{ messages[0].content }} design"
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "initializer_range": 0.15,
    }
    with torch.random.fork_rng():
        torch.manual_seed(2000)
        config = LlamaConfig(vocab_size=len(tokenizer), eos_token_id=1, pad_token_id=1, bos_token_id=None, **sizes)
        LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder

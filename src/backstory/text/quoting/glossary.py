"""Chinese words of everyday instructions in English, so that a rule can be compared with its translation."""

import re

_PAIRS = """
不要=never 不能=never 不许=never 不准=never 禁止=never
严禁=never 而不是=not 别=never 不=not 避免=avoid
跳过=skip 忘记=forget 中文=Chinese 英文=English 英语=English
回复=reply_answer_respond 回答=reply_answer_respond 提交=commit 推送=push 合并=merge
变基=rebase 分支=branch 测试=test 运行=run 执行=run
跑=run 删除=delete_remove 删=delete_remove 修改=edit_change 改=edit_change
写=write 安装=install 部署=deploy 发布=release_publish 注释=comment
文档=documentation_docs 代码=code 文件=file 目录=directory_folder 依赖=dependency
数据库=database 迁移=migration 配置=configuration_config 日志=log 检查=check
确认=confirm 询问=ask 问=ask 格式化=format 命名=name
变量=variable 函数=function 类型=type 信息=message 消息=message
缩进=indent 空格=space 生成=generate 手动=hand_manually 强制=force
直接=directly 生产=production 简洁=concise_short 简短=concise_short 密码=password
"""
_ENGLISH = dict(pair.replace("_", " ").split("=") for pair in _PAIRS.split(None))
_HAN = "[\u3400-\u9fff]"


def is_chinese(text: str) -> bool:
    return bool(re.search(_HAN, text)) and not re.search("[\u3040-\u30ff]", text)


def glossed(text: str) -> str:
    """The text with the known Chinese words in English, and without the others."""
    known = "|".join(sorted(_ENGLISH, key=len, reverse=True))
    return re.sub(f"{known}|{_HAN}", lambda word: f" {_ENGLISH.get(word[0], '')} ", text)

"""Lines that are junk wherever they stand, to strew over clean documents."""

# The patterns and word lists read best a line each.
# ruff: noqa: E501, SIM905

import re
from collections.abc import Iterable
from random import Random

from training.curriculum.lines import Lines

_TELLTALE = re.compile(
    r"©|all rights reserved|(we|site) uses? cookies|accept (all )?cookies|^advertisement|^sponsored"
    r"|(subscribe|sign up) (to|for) (our|the)|^follow us|^share (this|on)|^skip to|^back to top"
    r"|^(privacy|cookie) policy|^terms of (use|service)|^(log|sign) ?in\b|^click here|^powered by"
    r"|版权所有|ICP[备证]|^分享到|^广告|^责任编辑|未经.{0,12}(授权|许可)|^上一篇|^下一篇|返回顶部|设为首页"
    r"|все права защищены|^реклама|^поделиться|wszelkie prawa|^reklama|^zaloguj",
    re.I,
)
# In a pattern, (a/b) is a choice. {menu}, {name} and {topic} are filled in.
_ENGLISH = (
    "(©/Copyright/Copyright ©/Copyright [c]) 2024 {name}( Inc./ Ltd/ Media/.com/)(. All rights reserved./ All Rights Reserved/ | Privacy | Terms/)",
    "All rights reserved.( Reproduction without permission is prohibited./ Do not redistribute./)",
    "(Advertisement/ADVERTISEMENT/Sponsored/Sponsored content/[Ad]/Ad/--- Advertisement ---)",
    "(Advertisement: /ADVERTISEMENT: /Sponsored: /[Ad] /AD: /*** ///)(Buy now/Shop now/Order today/Buy cheap {topic} now/Limited time offer/Huge sale/Don't miss out/Try {name} free/Win a free {topic}/Best deals on {topic})(! / - /, / and )(50% off everything/save up to 70%/get 20% off your first order/free shipping/use code SAVE20 at checkout/click here/only $9.99/lowest prices guaranteed)(!/!!!/./ today!/ - click here!/ at www.{name}.com)",
    "(Click here/Tap here/Click the link below/Sign up now/Register today) to (subscribe/win a prize/claim your discount/learn more/read more/download our app/get your free trial)(!/./)",
    "(Subscribe to/Sign up for/Join/Get) our (free /weekly /daily //)(newsletter/mailing list)(!/./ today!/ for more stories like this./ and never miss an update./ and get 10% off!/)",
    "(We use/This site uses/This website uses/Our site uses) cookies( to improve your experience/ to personalise content and ads/ for analytics/).( Accept/ Accept all | Reject/ By continuing, you agree to our cookie policy./ Learn more/)",
    "(Share/Share this/Share this article/Share this post/Follow us/Like us/Find us)(: / on )(Facebook/Twitter/X/Instagram)( | /, / / and )(LinkedIn/Twitter/Pinterest/Email/YouTube)(/!/ | Reddit)",
    "(Related articles/You may also like/Read more/Read next/Recommended for you/Trending now/Leave a comment/Back to top/Skip to content/Skip to main content/Next page/Load more/Download our app)(/:/ »/ >>)",
    "(« /< /)Previous( post/ page/)( | / 1 2 3 )Next( post/ page/)( »/ >/)",
    "Home( > / » / › ){topic}( > / » / › ){topic}",
    *["{menu}"] * 5,
)
_CHINESE = (
    "(版权所有/Copyright/©/版权所有 ©) 2024 {name}(网/有限公司/科技/日报)( 保留所有权利/ 版权所有/ 京ICP备12345678号/，未经授权禁止转载/ All Rights Reserved/)(。//)",
    "(版权声明：/声明：/免责声明：/)(本文版权归原作者所有/本站内容未经授权不得转载/本文仅代表作者观点，与本站无关/转载请注明出处/版权所有，侵权必究)(。/，如有侵权请联系删除。/)",
    "(京/沪/粤/浙)(ICP备/公网安备)12345678号(-1/)",
    "(广告/【广告】/赞助商链接/推广/广告位招租)",
    "(广告：/【广告】/[广告] /推广：///)(限时特惠/限时抢购/双十一大促/新用户专享/{topic}特价/年终大促/注册即送好礼/买一送一)(，/！/ )(全场五折/低至1折/满100减50/包邮到家/仅需99元/免费领取优惠券)(，/！/ )(立即购买/点击了解详情/快来抢购吧/点击这里/详询400-123-4567/先到先得)(！/>>/)",
    "(欢迎/请/扫码/扫描二维码/长按识别二维码/点击上方蓝字)(关注/订阅)(我们/我们的微信公众号/{name}公众号/官方微博)(，获取更多精彩内容/，领取福利/)(！/。/)",
    "(点击/立即/扫码)(下载/打开/安装)(APP/客户端/{name}APP)(，查看更多/，阅读全文/，领取红包/)(！/)",
    "(分享到/分享至/分享)(：/ )(微信 微博 QQ空间/微博 | 微信 | QQ/新浪微博 朋友圈)",
    "(上一篇/下一篇/相关阅读/猜你喜欢/热门推荐)(：{topic}/：/)",
    "(返回顶部/点击查看更多/阅读原文/我要评论/上一页 1 2 3 下一页/点赞 收藏 转发/【打印】【关闭】)",
    "(本网站/本站/我们)使用(Cookie/ Cookie )(以改善您的体验/来提供更好的服务)(。/，继续浏览即表示您同意。)",
    "(当前位置：/您的位置：/)首页 > {topic} > (正文/{topic})",
    *["{menu}"] * 5,
)
_MENUS = (
    "Home,About,About Us,Contact,Contact Us,News,Blog,Products,Services,Pricing,Login,Log in,Sign up"
    ",Register,Search,Shop,Cart,Help,FAQ,Careers,Privacy Policy,Terms of Service,Sitemap,Sports"
    ",World,Business,Opinion,Subscribe,Menu,Privacy,Terms".split(","),
    "首页,新闻,关于我们,联系我们,登录,注册,产品,服务,体育,财经,娱乐,科技,视频,论坛,博客,帮助,网站地图"
    ",隐私政策,用户协议,加入收藏,广告服务,友情链接,招聘,搜索,下载".split(","),
)
_CHOICE = re.compile(r"\(([^()]*)\)")


class Clutter:
    def __init__(self, pages: Iterable[tuple[bool, Lines]]) -> None:
        """Each page comes with whether it is in Chinese."""
        self.found: tuple[list[str], list[str]] = ([], [])
        """Real junk lines: those of Chinese pages are second."""
        self.menus: tuple[list[list[str]], list[list[str]]] = ([], [])
        for han, lines in pages:
            menu: list[str] = []
            for text, junk, _, link, *_ in lines:
                line = text.strip()
                if junk == 1 and len(line) < 250 and _TELLTALE.search(line):
                    self.found[han].append(line)
                if junk == 1 and link and len(line) < (7 if han else 20):
                    menu.append(line)
                    continue
                if len(menu) > 3:
                    self.menus[han].append(menu[:9])
                menu = []

    def lines(self, han: bool, topics: list[str], random: Random) -> list[str]:
        """One line, or a menu with an entry a line."""
        draw = random.random()
        if draw < 0.25 and self.found[han]:
            return [random.choice(self.found[han])]
        menu = random.sample(_MENUS[han], random.randint(3, 7))
        if random.random() < 0.6:
            menu[0] = _MENUS[han][0]
        if draw < 0.35:
            return menu
        if random.random() < 0.3 and self.menus[han]:
            menu = random.choice(self.menus[han])
        if random.random() < 0.12:
            menu = [f"[{entry}](a)" for entry in menu]
        pattern = random.choice(_CHINESE if han else _ENGLISH)
        line = _CHOICE.sub(lambda choice: random.choice(choice[1].split("/")), pattern)
        between = random.choice([" | ", " | ", " | ", "|", " · ", " ", " / ", " - ", " • ", "  "])
        name, topic = (random.choice(topics).capitalize() for _ in range(2))
        return [line.format(menu=between.join(menu), name=name, topic=topic).replace("[c]", "(c)")]

# The assembler embeds the style sheet, which the compiler's dependency lists do not show.
$(BUILD)/user/render/html/document.o: user/render/html/style.css

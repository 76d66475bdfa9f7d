USE [Shop]
GO
CREATE TYPE [dbo].[Mail] FROM [nvarchar](190) NOT NULL
GO
/****** Object:  Table [sales].[Customers] ******/
SET ANSI_NULLS ON
GO
IF NOT EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID(N'[sales].[Customers]'))
BEGIN
CREATE TABLE [sales].[Customers](
	[id] [int] IDENTITY(1,1) NOT FOR REPLICATION NOT NULL,
	[email] [dbo].[Mail],
	[status] [varchar](10) NOT NULL,
	[active] [bit] NOT NULL,
	[it's] [nvarchar](max) NULL,
	[label]  AS (isnull(N'C'+CONVERT([nvarchar](23),[id]),N'*** ERROR ***')) PERSISTED,
	[version] [timestamp] NOT NULL,
 CONSTRAINT [PK_Customers] PRIMARY KEY CLUSTERED 
(
	[id] ASC
)WITH (PAD_INDEX = OFF, STATISTICS_NORECOMPUTE = OFF) ON [PRIMARY]
) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
END
GO
CREATE TABLE [sales].[Orders](
	[id] [int] NOT NULL PRIMARY KEY,
	[buyer] [int] NOT NULL,
	[key] [money] NULL
) ON [PRIMARY]
GO
SET IDENTITY_INSERT [sales].[Customers] ON 
INSERT [sales].[Customers] ([id], [email], [status], [active]) VALUES (1, N'a\', N'new', 1)
INSERT [sales].[Customers] ([id], [email], [status], [active]) VALUES (2, N'b
INSERT x', N'new', 0)
SET IDENTITY_INSERT [sales].[Customers] OFF
INSERT [sales].[Orders] ([id], [buyer], [key]) VALUES (1, 1, CAST(2.00 AS Decimal(18, 2))), (2, 1, NULL)
INSERT [sales].[Orders] ([id], [buyer], [key]) VALUES (3, 1, 1.0) INSERT [sales].[Orders] ([id], [buyer]) VALUES (4, 2)
GO
CREATE UNIQUE NONCLUSTERED INDEX [IX_Mail] ON [sales].[Customers]
(
	[email] ASC
)
WHERE ([email] IS NOT NULL)
WITH (PAD_INDEX = OFF) ON [PRIMARY]
GO
ALTER TABLE [sales].[Customers] ADD  CONSTRAINT [DF_active]  DEFAULT ((1)) FOR [active]
ALTER TABLE [sales].[Customers] ADD  DEFAULT (N'new') FOR [status]
GO
ALTER TABLE [sales].[Orders]  WITH CHECK ADD  CONSTRAINT [FK_Buyer] FOREIGN KEY([buyer])
REFERENCES [sales].[Customers] ([id])
ON DELETE CASCADE
GO
ALTER TABLE [sales].[Orders] CHECK CONSTRAINT [FK_Buyer]
GO
ALTER TABLE [sales].[Customers]  WITH CHECK ADD CHECK  (([status]='new' OR [status]=N'it''s ok'))
GO
CREATE PROCEDURE [dbo].[Tidy] AS
BEGIN
  CREATE TABLE #scratch (id int);
  INSERT INTO [sales].[Customers] VALUES (99);
END
GO
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'People who buy' , @level0type=N'SCHEMA',@level0name=N'sales', @level1type=N'TABLE',@level1name=N'Customers'
GO
EXECUTE sp_addextendedproperty N'MS_Description', N'Who''s asking; (really)', N'SCHEMA', [sales], N'TABLE', [Customers], N'COLUMN', [email];
GO
